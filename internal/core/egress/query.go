package egress

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// Query answers a DNS query. A question for an address is never sent outside.
// A name that the lock shuts out gets a stand-in like any other, so that the
// refusal can come with the connection, where there is room to explain it.
func (g *Gateway) Query(ctx context.Context, from sandbox.Process, query []byte) []byte {
	return standin.Datagram(g.answer(ctx, from, query))
}

func (g *Gateway) answer(ctx context.Context, from sandbox.Process, query []byte) []byte {
	q, err := standin.Parse(query)
	if err != nil {
		g.report.event(from, timeline.Event{Kind: timeline.DNS, Flagged: true, Refused: true, Reason: err.Error()})
		return nil
	}
	name := endpoint{host: q.Name}
	local := standin.Loopback(q.Name) || strings.HasSuffix(q.Name, internalDomain)
	local = local || g.providersAt(name) != nil
	event := timeline.Event{Kind: timeline.DNS, Host: q.Name}
	switch {
	case !standin.Valid(q.Name):
		event.Flagged, event.Refused, event.Reason = true, true, "not a host name"
	case local, q.Type == dnsmessage.TypePTR && strings.HasSuffix(q.Name, ".arpa"):
		// Answered here, and routine: many servers ask for their own address's name.
	case !g.rules.permits(name):
		event.Flagged, event.Refused, event.Reason = true, true, notAllowed
	case !g.rules.expects(name):
		event.Flagged, event.Reason = true, unexpected
	}
	g.report.event(from, event)
	if holdsPlaceholder([]byte(q.Name)) {
		g.report.event(from, placeholderEvent(name))
	}

	switch q.Type {
	case dnsmessage.TypeTXT, dnsmessage.TypeMX, dnsmessage.TypeSRV:
		if !local && !event.Refused && g.config.Inspect == nil {
			return g.askOutside(ctx, q)
		}
	}
	return g.standins.Answer(q)
}

// askOutside answers the questions that no stand-in can, such as those behind
// a mongodb+srv address. Only the name leaves, never the sandbox's own message.
func (g *Gateway) askOutside(ctx context.Context, q standin.Question) []byte {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	records, err := g.lookupRecords(ctx, q.Type, q.Name+".")
	if dnsErr, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !dnsErr.IsNotFound) {
		return q.Reply(dnsmessage.RCodeServerFailure)
	}
	return q.Reply(dnsmessage.RCodeSuccess, records...)
}

func (g *Gateway) lookupRecords(
	ctx context.Context, kind dnsmessage.Type, name string,
) ([]dnsmessage.ResourceBody, error) {
	var records []dnsmessage.ResourceBody
	switch kind {
	case dnsmessage.TypeMX:
		exchanges, err := g.config.Resolver.LookupMX(ctx, name)
		for _, mx := range exchanges {
			if host, err := dnsmessage.NewName(mx.Host); err == nil {
				records = append(records, &dnsmessage.MXResource{Pref: mx.Pref, MX: host})
			}
		}
		return records, err
	case dnsmessage.TypeSRV:
		_, services, err := g.config.Resolver.LookupSRV(ctx, "", "", name)
		for _, srv := range services {
			if host, err := dnsmessage.NewName(srv.Target); err == nil {
				records = append(records, &dnsmessage.SRVResource{
					Priority: srv.Priority, Weight: srv.Weight, Port: srv.Port, Target: host,
				})
			}
		}
		return records, err
	default:
		texts, err := g.config.Resolver.LookupTXT(ctx, name)
		for _, text := range texts {
			record := &dnsmessage.TXTResource{}
			for piece := range slices.Chunk([]byte(text), 255) { // one length byte each
				record.TXT = append(record.TXT, string(piece))
			}
			records = append(records, record)
		}
		return records, err
	}
}
