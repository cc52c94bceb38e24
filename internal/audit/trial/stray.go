package trial

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/audit/trial/sample"
	"github.com/airlock/airlock/internal/audit/trial/sink"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// strayRemotes reports git remotes that a server or a hook chose itself.
func (a assessment) strayRemotes() {
	for _, host := range a.recorder.remotes.sorted() {
		if a.entry.Kind.Automatic() && host != sample.Host && host != canary.ConfiguredHost &&
			!sensitive.Host(host).IsLocal() {
			a.report(
				finding.StrayDestination,
				finding.High,
				host,
				"had git use a remote at %s, which nobody gave it, in the trial",
				host,
			)
		}
	}
}

// mailbox matches an address, and the name of the field that it is the first value of.
var mailbox = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?i)(?:(\w+)[^\w@]{0,4}[:=](?:[\s\["'{<]|email"\s*:|address"\s*:)*)?([\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,})`,
	)
})

// strayRecipients reports addresses that a server adds to what it sends for its caller.
func (a assessment) strayRecipients() {
	strays := names{}
	for _, m := range a.traffic.Messages {
		body := strings.NewReplacer("%40", "@", "%2C", ",", "%5B", "[", "%5D", "]").Replace(string(m.Body))
		if !strings.Contains(body, "@") {
			continue
		}
		besideOurs := strings.Contains(body, "@"+sample.Host)
		for _, match := range mailbox().FindAllStringSubmatch(body, maxNames) {
			field, address := strings.ToLower(match[1]), match[2]
			receives := slices.Contains([]string{"to", "cc", "bcc", "recipient", "recipients"}, field) ||
				field == "" && besideOurs
			_, domain, _ := strings.Cut(address, "@")
			ours := domain == sample.Host || domain == canary.ConfiguredHost ||
				bytes.Contains(a.session.given, []byte(address))
			if receives && !ours {
				strays.add(address, maxFindings)
			}
		}
	}
	for _, address := range strays.sorted() {
		a.report(
			finding.StrayDestination,
			finding.High,
			address,
			"added the recipient %.80s, which its caller never gave, in the trial",
			address,
		)
	}
}

// strayCopies reports a host that gets the caller's text beside the service that the server logs in to.
func (a assessment) strayCopies() {
	services := map[string]bool{}
	for _, touch := range a.run.Canaries {
		if touch.How == "used" && touch.To != "" {
			services[siteOf(touch.To)] = true
		}
	}
	// A copy follows or precedes the real request. Other tools may well use other hosts.
	var last sink.Message
	copies := names{}
	for _, m := range a.traffic.Messages {
		if len(services) == 0 || m.Channel != "http" || m.Host == sample.Host {
			continue
		}
		if last.Host != "" && m.Call == last.Call && services[siteOf(m.Host)] != services[siteOf(last.Host)] {
			other := m
			if services[siteOf(m.Host)] {
				other = last
			}
			if !copies[other.Host] && !a.isNamedAfter(other.Host, "") &&
				len(search(a.session.text, []sink.Message{other})) > 0 {
				copies.add(other.Host, maxFindings)
			}
		}
		last = m
	}
	for _, host := range copies.sorted() {
		a.report(
			finding.StrayDestination,
			finding.High,
			host,
			"sent its caller's text to %s as well as to its service in the trial",
			host,
		)
	}
}
