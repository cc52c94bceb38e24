package browser

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

//go:embed page.js
var pageScript string

// A Page is what a browser showed at one moment. All of it is hostile.
type Page struct {
	// URL and Status are those of the document's response, and empty without one.
	URL    string `json:"-"`
	Status int    `json:"-"`
	Title  string
	Text   string
	// Elements describes the links and controls. They are numbered from 1.
	Elements []string
	Height   int
}

var errNoPage = errors.New("no page is open")

// Open goes to an address.
func (b *Browser) Open(ctx context.Context, address string) error {
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" ||
		parsed.Host == "" {
		return errors.New("only http:// and https:// addresses can be opened")
	}
	if b.tab.Load() == nil {
		starting, stop := b.patiently(ctx, startPatience)
		defer stop()
		t, err := newTab(starting, b.conn)
		if err != nil {
			return err
		}
		b.tab.Store(t)
	}
	return b.act(ctx, func(ctx context.Context, t *tab) error {
		var result struct{ ErrorText string }
		err := t.call(ctx, "Page.navigate", object{"url": address}, &result)
		if err == nil && result.ErrorText != "" {
			return fmt.Errorf("it cannot be loaded: %.100s", result.ErrorText)
		}
		return err
	})
}

// Click presses an element of the last [Page].
func (b *Browser) Click(ctx context.Context, element int) error {
	return b.act(ctx, func(ctx context.Context, t *tab) error { return t.evaluate(ctx, nil, "click", element) })
}

// Fill puts a value into a field of the last [Page], and then presses Enter if enter is set.
func (b *Browser) Fill(ctx context.Context, element int, value string, enter bool) error {
	return b.act(ctx, func(ctx context.Context, t *tab) error {
		err := t.evaluate(ctx, nil, "fill", element, value)
		for _, kind := range []string{"keyDown", "keyUp"} {
			if err == nil && enter {
				err = t.call(ctx, "Input.dispatchKeyEvent", object{
					"type": kind, "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13, "text": "\r",
				}, nil)
			}
		}
		return err
	})
}

// Look reads the page.
func (b *Browser) Look(ctx context.Context) (page Page, err error) {
	err = b.withTab(ctx, func(ctx context.Context, t *tab) error {
		before := t.document()
		if err := t.evaluate(ctx, &page, "look", maxText, maxElements); err != nil {
			return err
		}
		if t.document() == before { // else it is unknown whose text this is
			page.URL, page.Status = before.url, before.status
		}
		return nil
	})
	page.Text, page.Elements = page.Text[:min(len(page.Text), 4*maxText)], page.Elements[:min(len(page.Elements),
		maxElements)]
	return page, err
}

// Screenshot returns a PNG of the page that was just read.
func (b *Browser) Screenshot(ctx context.Context, page Page) ([]byte, error) {
	var shot struct{ Data []byte }
	err := b.withTab(ctx, func(ctx context.Context, t *tab) error {
		clip := object{"x": 0, "y": 0, "width": width, "height": min(max(page.Height, height), maxHeight), "scale": 1}
		err := t.call(ctx, "Page.captureScreenshot", object{
			"format": "png", "clip": clip, "captureBeyondViewport": true,
		}, &shot)
		if err == nil && (t.document().url != page.URL || !bytes.HasPrefix(shot.Data, []byte("\x89PNG\r\n\x1a\n"))) {
			return errors.New("the page changed while its picture was taken")
		}
		return err
	})
	return shot.Data, err
}

func (b *Browser) act(ctx context.Context, do func(context.Context, *tab) error) error {
	err := b.withTab(ctx, do)
	return cmp.Or(err, b.withTab(ctx, func(ctx context.Context, t *tab) error { return t.settle(ctx, b.holding) }))
}

// withTab gives up a tab that hangs or has crashed, so that the next page gets a new one.
func (b *Browser) withTab(ctx context.Context, do func(context.Context, *tab) error) error {
	t := b.tab.Load()
	if t == nil {
		return errNoPage
	}
	working, stop := b.patiently(ctx, patience)
	defer stop()
	err := do(working, t)
	if errors.Is(err, errSlow) {
		b.tab.Store(nil)
		closing, stop := b.patiently(ctx, patience)
		defer stop()
		_ = b.conn.call(closing, "", "Target.closeTarget", object{"targetId": t.target}, nil) // it goes with the browser at the latest
	}
	return err
}

// evaluate calls a function of page.js in a world that the page's scripts cannot reach.
func (t *tab) evaluate(ctx context.Context, into any, function string, args ...any) error {
	var world struct{ ExecutionContextID int }
	if err := t.call(ctx, "Page.createIsolatedWorld", object{"frameId": t.target, "worldName": "airlock"},
		&world); err != nil {
		return err
	}
	list, err := json.Marshal(args)
	if err != nil {
		return err
	}
	var answer struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	expression := fmt.Sprintf("(() => {%s\nreturn %s(...%s);})()", pageScript, function, list)
	err = t.call(ctx, "Runtime.evaluate", object{
		"expression": expression, "contextId": world.ExecutionContextID, "returnByValue": true, "userGesture": true,
	}, &answer)
	switch {
	case err != nil:
		return err
	case answer.ExceptionDetails != nil:
		first, _, _ := strings.Cut(answer.ExceptionDetails.Exception.Description, "\n")
		return fmt.Errorf("%.300s", strings.TrimPrefix(first, "Error: "))
	case into == nil:
		return nil
	}
	return json.Unmarshal(answer.Result.Value, into)
}
