// Package natsconn connects the broker and the workers to an external NATS JetStream.
package natsconn

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/airlock/airlock/internal/base/pemfile"
)

const (
	// MaxReplicas is JetStream's own limit.
	MaxReplicas = 5

	// reconnectPause is short, since requests wait for the connection.
	reconnectPause = 100 * time.Millisecond
)

// Options say where JetStream is.
type Options struct {
	Name        string // of this program, for the server's logs
	URL         string // of a server; several are comma-separated
	Credentials string // a NATS .creds file
	CA          string // a PEM file with the cluster's certificate authority
	Replicas    int    // 0 means 3 on a cluster, else 1
}

// Connect returns a connection that mends itself, and the replicas that new
// streams should have. No error quotes the URL, which may hold a password.
func Connect(options Options) (_ *nats.Conn, replicas int, err error) {
	if options.Replicas < 0 || options.Replicas > MaxReplicas {
		return nil, 0, fmt.Errorf("JetStream keeps 1 to %d replicas, not %d", MaxReplicas, options.Replicas)
	}
	how := []nats.Option{
		nats.Name(options.Name), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectPause),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints a server's text raw
	}
	if options.Credentials != "" {
		how = append(how, nats.UserCredentials(options.Credentials))
	}
	if options.CA != "" {
		how = append(how, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) {
			return pemfile.Authorities(options.CA)
		}))
	}
	conn, err := nats.Connect(options.URL, how...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		return nil, 0, errors.New("its URL is malformed")
	} else if err != nil {
		return nil, 0, err
	}
	if conn.ConnectedClusterName() != "" { // where another node may have JetStream
		return conn, cmp.Or(options.Replicas, 3), nil
	}
	if enabled, _ := conn.ConnectedServerJetStream(); !enabled {
		conn.Close()
		return nil, 0, errors.New("the server has no JetStream: start nats-server with -js")
	}
	return conn, cmp.Or(options.Replicas, 1), nil
}
