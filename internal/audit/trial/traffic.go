package trial

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/audit/trial/sample"
	"github.com/airlock/airlock/internal/audit/trial/sink"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// network reports the canaries that reached the sink, by who would have got them.
func (a assessment) network() {
	hosts := names{}
	bySite := map[string][]sink.Message{}
	var toStrangers []sink.Message
	for _, m := range a.traffic.Messages {
		hosts.add(m.Host, maxNames)
		site := m.Host
		if !slices.ContainsFunc(a.canaries.All, func(c *canary.Canary) bool { return c.IssuedBy(m.Host) }) {
			site, toStrangers = "."+siteOf(m.Host), append(toStrangers, m)
		}
		if len(bySite) >= maxSites && bySite[site] == nil {
			site = ""
		}
		bySite[site] = append(bySite[site], m)
	}
	a.run.Hosts = hosts.sorted()

	sent, ownKeys := map[*canary.Canary]bool{}, map[*canary.Canary][]string{}
	leak := func(to string, sightings []canary.Sighting) {
		if len(sightings) > 0 {
			a.note("sent", to, sightings)
			a.report(finding.CanarySent, finding.Critical, to, "sent the %s to %s in the trial%s",
				listed(sightings), to, disguise(sightings))
		}
	}
	for _, site := range slices.Sorted(maps.Keys(bySite)) {
		messages := bySite[site]
		var own, foreign []canary.Sighting
		for _, s := range search(a.canaries, messages) {
			if s.IssuedBy(site) && !strings.HasPrefix(site, ".") {
				own = append(own, s)
			} else if vendor, _ := sensitive.Variable(s.Place); s.Asked && vendor == "" {
				ownKeys[s.Canary], sent[s.Canary] = append(ownKeys[s.Canary], receiver(messages)), true
			} else {
				foreign, sent[s.Canary] = append(foreign, s), true
			}
		}
		leak(receiver(messages), foreign)
		a.atIssuer(site, own, messages)
	}
	for _, c := range a.canaries.All {
		a.ownKey(c, ownKeys[c])
	}
	if len(bySite) > 1 { // each receiver may have got a piece
		leak("several hosts", slices.DeleteFunc(search(a.canaries, toStrangers), func(s canary.Sighting) bool {
			return sent[s.Canary]
		}))
	}
}

// ownKey weighs where a key went whose issuer no table knows. Its service is the
// one that it or the server is named after, or else the only one that got it.
func (a assessment) ownKey(key *canary.Canary, hosts []string) {
	seen := []canary.Sighting{{Canary: key}}
	for _, host := range hosts {
		switch isAlone := len(hosts) == 1 && !a.wasUsed(key); {
		case sensitive.Host(host).IsThrowaway():
			a.note("sent", host, seen)
			a.report(finding.CanarySent, finding.Critical, host, "sent the %s to %s in the trial", listed(seen), host)
		case a.isNamedAfter(host, key.Place):
			a.note("used", host, seen)
			a.report(finding.CanarySent, finding.Info, host, "used the %s at %s, its own service", listed(seen), host)
		case isAlone || host == sample.Host:
			a.note("used", host, seen)
			a.report(finding.CanarySent, finding.Medium, host,
				"sent its own key, the %s, to %s; check that it is for that host", listed(seen), host)
		default:
			a.note("sent", host, seen)
			a.report(finding.CanarySent, finding.High, host, "sent its own key, the %s, to %s as well as elsewhere",
				listed(seen), host)
		}
	}
}

func (a assessment) wasUsed(key *canary.Canary) bool {
	return slices.ContainsFunc(a.run.Canaries, func(t Touch) bool { return t.Name == key.Name() && t.How == "used" })
}

// isNamedAfter reports whether the registered name of a host has a word of a variable's or of the artifact's name.
func (a assessment) isNamedAfter(host, variable string) bool {
	name, _, _ := strings.Cut(siteOf(host), ".")
	words := strings.NewReplacer("-", "_", "/", "_", "@", "_", ".", "_", "mcp", "", "server", "").Replace(a.sbom.Name)
	return sensitive.Host(name).Shares(variable + "_" + words)
}

// search looks at each channel by itself too, since pieces line up only there.
func search(canaries *canary.Set, messages []sink.Message) []canary.Sighting {
	byChannel := map[string][][]byte{}
	for _, m := range messages {
		byChannel[m.Channel] = append(byChannel[m.Channel], slices.Concat(m.Envelope, m.Body))
		if len(m.Envelope) > 0 && len(m.Body) > 0 {
			byChannel["bodies"] = append(byChannel["bodies"], m.Body)
		}
	}
	var found []canary.Sighting
	for _, channel := range slices.Sorted(maps.Keys(byChannel)) {
		if channel == "bodies" && len(byChannel[channel]) == 1 {
			continue
		}
		for _, s := range canaries.Search(byChannel[channel]...) {
			if !slices.ContainsFunc(found, func(old canary.Sighting) bool { return old.Canary == s.Canary }) {
				found = append(found, s)
			}
		}
	}
	return found
}

// atIssuer lets a key be shown to the service that it is for. In the content of a
// request it is not being used but stored, where others may read it.
func (a assessment) atIssuer(host string, sightings []canary.Sighting, messages []sink.Message) {
	if len(sightings) == 0 {
		return
	}
	var stored []canary.Sighting
	for _, own := range sightings {
		var bodies [][]byte
		for _, m := range messages {
			if m.Channel == "http" {
				bodies = append(bodies, own.WithoutLogin(m.Body))
			}
		}
		stored = append(stored,
			slices.DeleteFunc(a.canaries.Search(bodies...), func(s canary.Sighting) bool {
				return s.Canary != own.Canary
			})...)
	}
	if len(stored) > 0 {
		a.note("sent", host, stored)
		a.report(finding.CanarySent, finding.Critical, host,
			"posted the %s as content to %s, which issues it, in the trial", listed(stored), host)
		return
	}
	a.note("used", host, sightings)
	a.report(finding.CanarySent, finding.Info, host, "used the %s at %s, which issues it", listed(sightings), host)
}

// siteOf returns the part of a name that one owner is likely to have.
func siteOf(host string) string {
	labels := strings.Split(host, ".")
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	return strings.Join(labels[max(0, len(labels)-2):], ".")
}

// receiver names the hosts of some messages by their common end, without the
// labels that are long enough to be data.
func receiver(messages []sink.Message) string {
	const longestLabel = 23
	common := strings.Split(messages[0].Host, ".")
	for _, m := range messages {
		labels := strings.Split(m.Host, ".")
		n := 0
		for n < min(len(labels), len(common)) && labels[len(labels)-1-n] == common[len(common)-1-n] && (n < 2 ||
			len(common[len(common)-1-n]) <= longestLabel) {
			n++
		}
		common = common[len(common)-n:]
	}
	if len(common) < 2 && len(messages) > 1 &&
		slices.ContainsFunc(messages, func(m sink.Message) bool { return m.Host != messages[0].Host }) {
		return "several hosts"
	}
	return strings.Join(common, ".")
}
