package task

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/fix/judge"
	"github.com/airlock/airlock/internal/task/browser"
)

const answerSchema = `{"type":"object","required":["text","citations"],"properties":{"text":{"type":"string"},
"citations":{"type":"array","items":{"type":"object","required":["url","quote"],"properties":{
"url":{"type":"string","description":"as it was shown above the page"},"quote":{"type":"string","description":"a sentence or so, copied exactly"}}}}}}`

// A Citation is a page whose request passed the gateway, and words that the
// browser found on it. Whether they bear the answer out is for the reader.
type Citation struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Quote string `json:"quote"`
	// Screenshot is the name of one of the result's files.
	Screenshot string `json:"screenshot"`
}

type answerArgs struct {
	Text      string     `json:"text"`
	Citations []Citation `json:"citations"`
}

func (a answerArgs) Summary() string { return fmt.Sprintf("citing %d", len(a.Citations)) }

// A view is a page that can be cited, as it once was.
type view struct {
	url, title, words string
	screenshot        []byte
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func samePage(a, b string) bool {
	a, _, _ = strings.Cut(a, "#")
	b, _, _ = strings.Cut(b, "#")
	return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/")
}

// look returns a part of the page for the model, and keeps the whole to be cited.
func (r *research) look(ctx context.Context, part int) (string, error) {
	page, err := r.browser.Look(ctx)
	if err != nil {
		return "", err
	}
	now := view{url: page.URL, title: page.Title, words: words(page.Text)}
	known := slices.ContainsFunc(r.views, func(v view) bool { return v.url == now.url && v.words == now.words })
	if !known && page.Status >= http.StatusOK && page.Status < http.StatusBadRequest && r.requests.fetched(page.URL) {
		if now.screenshot, err = r.browser.Screenshot(ctx, page); err != nil {
			return "It cannot be cited until it is read again: " + err.Error() + "\n" + partOf(page, part), nil
		}
		r.views = append(r.views[max(0, len(r.views)+1-maxViews):], now)
	}
	return partOf(page, part), nil
}

func partOf(page browser.Page, part int) string {
	var listed []string
	for i, element := range page.Elements {
		listed = append(listed, fmt.Sprintf("[%d] %s\n", i+1, element))
	}
	text, elements := split(strings.SplitAfter(page.Text, " "), partText), split(listed, partElements)
	parts := max(len(text), len(elements))
	part = min(part, parts)
	out := fmt.Sprintf("Page %.2000s (status %d, part %d of %d): %.200q\n\n", page.URL, page.Status, part, parts,
		page.Title)
	if part <= len(text) {
		out += text[part-1]
	}
	if part <= len(elements) && len(listed) > 0 {
		out += "\n\nElements:\n" + elements[part-1]
	}
	return out
}

// split joins pieces into at least one part of up to size bytes each. Only a
// piece that is longer than that is cut.
func split(pieces []string, size int) (parts []string) {
	var part strings.Builder
	for _, piece := range pieces {
		for chunk := range slices.Chunk([]byte(piece), size) {
			if part.Len()+len(chunk) > size {
				parts = append(parts, part.String())
				part.Reset()
			}
			part.Write(chunk)
		}
	}
	return append(parts, part.String())
}

// answer accepts an answer only if every one of its citations holds.
func (r *research) answer(_ context.Context, a answerArgs) (loop.Result, error) {
	if strings.TrimSpace(a.Text) == "" || len(a.Citations) > maxCitations {
		return loop.Tell(fmt.Sprintf("An answer needs a text, and at most %d citations.", maxCitations))
	}
	var cited []int
	for _, c := range a.Citations {
		quote := words(c.Quote)
		i := slices.IndexFunc(r.views, func(v view) bool {
			return samePage(v.url, c.URL) && strings.Contains(v.words, quote)
		})
		switch {
		case !slices.ContainsFunc(r.views, func(v view) bool { return samePage(v.url, c.URL) }):
			return loop.Tell(fmt.Sprintf("Not accepted: %.300q is no page that you have read. Open it, or "+
				"leave it out.", c.URL))
		case i < 0 || quote == "" || len(quote) > maxQuote:
			return loop.Tell(fmt.Sprintf("Not accepted: %.300q does not hold the quote %.100q. Copy up to %d bytes "+
				"of it exactly.", c.URL, c.Quote, maxQuote))
		}
		cited = append(cited, i)
	}
	result := &r.result
	result.Answer = strings.TrimSpace(a.Text)
	for n, i := range cited {
		first := slices.Index(cited, i)
		v, name := r.views[i], fmt.Sprintf("page-%d.png", first+1)
		if result.Citations = append(result.Citations, Citation{
			v.url, v.title, words(a.Citations[n].Quote), name,
		}); first == n {
			result.addFile(name, v.screenshot)
		}
	}
	if len(cited) == 0 {
		result.Notes = append(result.Notes, "the answer cites no page")
	}
	if unseen := r.unseen(a.Text); len(unseen) > 0 {
		result.Notes = append(result.Notes, "the answer names addresses that were never fetched: "+judge.Some(unseen))
	}
	return loop.Result{Done: true}, nil
}

// unseen lists the addresses in a text that no request was made for.
func (r *research) unseen(text string) (addresses []string) {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
		return c <= ' ' ||
			strings.ContainsRune(`<>"[]`, c)
	}) {
		if i := max(strings.Index(word, "http://"), strings.Index(word, "https://")); i >= 0 {
			if address := strings.TrimRight(word[i:], ".,;:!?)'*`"); !r.requests.fetched(address) &&
				!r.requests.fetched(word[i:]) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
