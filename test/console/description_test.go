package console_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/airlock/airlock/internal/testenv"
)

// An operation is a part of the API's description, as a handler for a mux to find.
type operation struct {
	http.Handler
	*openapi3.Operation
}

var described = sync.OnceValues(func() (*http.ServeMux, map[string]*openapi3.Operation) {
	doc, err := openapi3.NewLoader().LoadFromFile("../../internal/front/console/openapi.yaml")
	if err != nil {
		panic(err)
	}
	mux, all := http.NewServeMux(), map[string]*openapi3.Operation{}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			mux.Handle(method+" "+path, operation{Operation: op})
			all[method+" "+path] = op
		}
	}
	return mux, all
})

// succeeded holds the operations whose success has been held to the description.
var succeeded sync.Map

// conforms reports an answer that the description does not allow, or whose
// members it does not name.
func conforms(r *http.Request, a answer) error {
	mux, _ := described()
	found, _ := mux.Handler(r)
	op, ok := found.(operation)
	if !ok {
		return fmt.Errorf("the description has no %s %s", r.Method, r.URL.Path)
	}
	response := op.Responses.Status(a.status)
	if a.status >= 400 {
		response = op.Responses.Default()
	} else {
		succeeded.Store(op.OperationID, true)
	}
	kind := a.header.Get("Content-Type")
	if response == nil || response.Value.Content.Get(kind) == nil {
		return fmt.Errorf("the description has no answer %d of type %s", a.status, kind)
	}
	if strings.HasPrefix(kind, "text/") {
		return nil
	}
	var members object
	if err := json.Unmarshal([]byte(a.body), &members); err != nil {
		return err
	}
	schema := response.Value.Content.Get(kind).Schema.Value
	for name := range members {
		if schema.Properties[name] == nil {
			return fmt.Errorf("the description lacks the member %q", name)
		}
	}
	return schema.VisitJSON(members)
}

// TestMain fails a whole pass in which some operation never succeeded.
func TestMain(m *testing.M) {
	code := testenv.MainInNetwork(m)
	_, ranHere := succeeded.Load("exec")
	if code == 0 && ranHere && os.Getenv("CI") != "" && flag.Lookup("test.run").Value.String() == "" {
		_, all := described()
		for route, op := range all {
			if _, ok := succeeded.Load(op.OperationID); !ok {
				fmt.Println("no test holds this operation to the description:", route)
				code = 1
			}
		}
	}
	os.Exit(code)
}
