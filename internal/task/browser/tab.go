package browser

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// A document is what the main frame was given by the network. A page can change
// the address that it shows, and not this one.
type document struct {
	loader, url string
	status      int
}

// A tab follows the events of one page.
type tab struct {
	conn *conn
	// target is also the id of its main frame.
	target, session string

	mu              sync.Mutex
	arriving, shown document
	loading         bool
	dialogs         int
	requests        map[string]bool
	active          time.Time
}

func newTab(ctx context.Context, c *conn) (*tab, error) {
	var made struct{ TargetID, SessionID string }
	if err := c.call(ctx, "", "Target.createTarget", object{"url": "about:blank"}, &made); err != nil {
		return nil, err
	}
	err := c.call(ctx, "", "Target.attachToTarget", object{"targetId": made.TargetID, "flatten": true}, &made)
	t := &tab{conn: c, target: made.TargetID, session: made.SessionID, requests: map[string]bool{}}
	for _, method := range []string{"Page.enable", "Network.enable"} {
		if err == nil {
			err = t.call(ctx, method, nil, nil)
		}
	}
	return t, err
}

func (t *tab) call(ctx context.Context, method string, params object, result any) error {
	return t.conn.call(ctx, t.session, method, params, result)
}

func (t *tab) observe(m message) {
	var e struct {
		FrameID, LoaderID, RequestID, Type, Disposition string
		Frame                                           struct{ ID, LoaderID string }
		Response                                        struct {
			URL    string
			Status int
		}
	}
	_ = json.Unmarshal(m.Params, &e) // other events have other types under these names
	t.mu.Lock()
	defer t.mu.Unlock()
	switch main := e.FrameID == t.target; {
	case m.Method == "Page.javascriptDialogOpening":
		t.dismiss()
	case m.Method == "Page.frameRequestedNavigation" && main && e.Disposition == "currentTab":
		t.loading = true // on a busy machine, long before it starts
	case m.Method == "Page.frameStartedLoading" && main, m.Method == "Page.frameStoppedLoading" && main:
		t.loading = m.Method == "Page.frameStartedLoading"
	case m.Method == "Network.requestWillBeSent" && len(t.requests) < maxTracked:
		t.requests[e.RequestID] = true
	case m.Method == "Network.loadingFinished", m.Method == "Network.loadingFailed":
		delete(t.requests, e.RequestID)
	case m.Method == "Network.responseReceived" && main && e.Type == "Document":
		t.arriving = document{e.LoaderID, e.Response.URL, e.Response.Status}
	case m.Method == "Network.responseReceived": // an unread body never finishes
		delete(t.requests, e.RequestID)
	case m.Method == "Page.frameNavigated" && e.Frame.ID == t.target:
		if t.shown = t.arriving; t.shown.loader != e.Frame.LoaderID {
			t.shown = document{loader: e.Frame.LoaderID}
		}
		clear(t.requests)
	default:
		return
	}
	t.active = time.Now()
}

// dismiss says yes to a dialog, which would stop the page. What that sends is held like all else.
func (t *tab) dismiss() {
	if t.dialogs++; t.dialogs > maxDialogs {
		return
	}
	go func() {
		ctx, stop := context.WithTimeout(context.Background(), patience)
		defer stop()
		_ = t.call(ctx, "Page.handleJavaScriptDialog", object{"accept": true}, nil) // it may be gone
	}()
}

func (t *tab) document() document {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown
}

func (t *tab) state() (loading, idle bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.loading, !t.loading && len(t.requests) == 0 && time.Since(t.active) > quiet
}

// settle waits until the page has done what an action set off, or for long enough.
func (t *tab) settle(ctx context.Context, holding func() bool) error {
	start := time.Now()
	loaded := start
	for ctx.Err() == nil && time.Since(start) < loadTime && time.Since(loaded) < lingerTime {
		time.Sleep(poll)
		switch loading, idle := t.state(); {
		case holding():
			start, loaded = time.Now(), time.Now()
		case loading:
			loaded = time.Now()
		case idle && time.Since(start) > quiet:
			// Silence may only mean that the page has had no processor, so it
			// must answer first. Its events come before its answer.
			if err := t.call(ctx, "Runtime.evaluate", object{"expression": "0"}, nil); errors.Is(err, errSlow) ||
				errors.Is(err, errEnded) {
				return err
			}
			if _, idle = t.state(); idle {
				return nil
			}
			loaded = time.Now()
		}
	}
	return nil
}
