package grant

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/airlock/airlock/internal/base/hint"
)

// A graphQLCheck goes through one request. It judges a field by its name, never
// by its alias, and every operation, whichever of them is to run.
type graphQLCheck struct {
	api       *gitHubAPI
	request   *request
	document  *ast.QueryDocument
	variables map[string]any

	// seen has the fragments that were checked in each scope.
	seen    map[string]bool
	lookups int
	action  action
	deeds   []string
}

func (g *gitHubAPI) judgeGraphQL(r *request) verdict {
	c := &graphQLCheck{api: g, request: r, seen: map[string]bool{}, action: read}
	if err := c.check(); err != nil {
		v := verdict{deed: err.Error(), cure: "ask only about the granted repository's issues, pull requests and code"}
		if cured, ok := errors.AsType[*hint.Error](err); ok {
			v.deed, v.cure = cured.Err.Error(), cured.Hint
		}
		return v
	}
	return verdict{action: c.action, deed: strings.Join(c.deeds, " and ")}
}

func (c *graphQLCheck) check() error {
	body, err := c.request.object()
	if err != nil {
		return err
	}
	for key, value := range body {
		if !wordSet(" query variables operationName ").has(key) {
			return fmt.Errorf("it has the unknown part %.100q", key)
		}
		if key == "variables" && value != nil {
			if c.variables, _ = value.(map[string]any); c.variables == nil {
				return errors.New("its variables are not an object")
			}
		}
	}
	text, _ := body["query"].(string)
	// Parsers disagree about where a block string or a comment ends.
	if strings.Contains(text, `"""`) || strings.Contains(strings.ReplaceAll(text, "\r\n", ""), "\r") {
		return hint.New("its query has a block string or a lone carriage return", "pass such text as a variable")
	}
	if c.document, err = parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, maxTokens); err != nil {
		return fmt.Errorf("its query cannot be read: %.200s", err.Error())
	}
	if len(c.document.Operations) == 0 || repeats(c.document.Fragments,
		func(f *ast.FragmentDefinition) string { return f.Name }) {
		return errors.New("it has no operation, or two fragments of one name")
	}
	for i, operation := range c.document.Operations {
		if operation.Operation == ast.Subscription ||
			repeats(operation.VariableDefinitions, func(v *ast.VariableDefinition) string { return v.Variable }) {
			return errors.New("it is a subscription, or has two variables of one name")
		}
		err := c.each(operation.SelectionSet, fmt.Sprint("operation ", i), func(field *ast.Field) error {
			return c.root(operation, field)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func repeats[T any](list []T, name func(T) string) bool {
	names := map[string]bool{}
	for _, item := range list {
		names[name(item)] = true
	}
	return len(names) < len(list)
}

// each visits the fields of a selection, through its fragments. A named one is entered once in each place.
func (c *graphQLCheck) each(set ast.SelectionSet, place string, visit func(*ast.Field) error) (err error) {
	for _, selection := range set {
		switch selection := selection.(type) {
		case *ast.Field:
			err = visit(selection)
		case *ast.InlineFragment:
			err = c.each(selection.SelectionSet, place, visit)
		case *ast.FragmentSpread:
			fragment, key := c.document.Fragments.ForName(selection.Name), place+" "+selection.Name
			if fragment == nil {
				return fmt.Errorf("it has no fragment %.100q", selection.Name)
			}
			if !c.seen[key] {
				c.seen[key] = true
				err = c.each(fragment.SelectionSet, place, visit)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// root checks a field at the top of an operation.
func (c *graphQLCheck) root(operation *ast.OperationDefinition, field *ast.Field) error {
	arguments, err := c.arguments(operation, field)
	if err != nil || field.Name == "__typename" {
		return err
	}
	text := func(name string) string {
		value, _ := arguments[name].(string) // any other value names nothing that is granted
		return value
	}
	within := inRepository
	switch {
	case operation.Operation == ast.Mutation:
		input, _ := arguments["input"].(map[string]any)
		err = c.mutation(field.Name, input)
	case field.Name == "repository":
		if repository := text("owner") + "/" + text("name"); c.api.find(repository) == "" {
			v := otherRepository(repository, c.api.grantFor)
			err = hint.New(v.deed, v.cure)
		}
	case field.Name == "node":
		if c.api.find(c.repositoryOf(text("id"))) == "" {
			err = errOtherID
		}
	case field.Name == "search":
		if !strings.HasPrefix(text("type"), "ISSUE") || !c.api.confines(text("query")) {
			err = hint.New(wideSearch.deed, wideSearch.cure)
		}
	case field.Name == "viewer":
		within = outside
	case field.Name == "__type", field.Name == "__schema", field.Name == "rateLimit":
		within = inSchema
	default:
		err = fmt.Errorf("its field %.100q is outside the granted repositories", field.Name)
	}
	return cmp.Or(err, c.selection(field, within))
}

func (c *graphQLCheck) selection(parent *ast.Field, within scope) error {
	return c.each(parent.SelectionSet, fmt.Sprint("scope ", within), func(field *ast.Field) error {
		next, isValue := within, len(field.SelectionSet) == 0
		switch {
		case within == inSchema:
		case isValue && !secretValues.has(field.Name) && (within == inRepository || outsideValues.has(field.Name)):
		case !isValue && within == inRepository:
			if !ownObjects.has(field.Name) {
				next = outside
			}
		// With an argument, these would look up another repository or project.
		case !isValue && outsideObjects.has(field.Name) &&
			(len(field.Arguments) == 0 || field.Name == "fieldValueByName"):
		default:
			return fmt.Errorf("its field %.100q of %.100q leads out of the granted repositories", field.Name,
				parent.Name)
		}
		return c.selection(field, next)
	})
}

func (c *graphQLCheck) mutation(name string, input map[string]any) error {
	m, known := mutations[name]
	if !known {
		return hint.New(fmt.Sprintf("the grant has no rule for the mutation %.100q", name), "do it outside Airlock")
	}
	id, _ := input[m.subject].(string)
	switch repository := c.repositoryOf(id); {
	case repository == "" && m.action == ask:
		m.deed += " in a repository that the server does not name"
	case c.api.find(repository) == "":
		return errOtherID
	default:
		m.deed += " in " + repository
	}
	for key, value := range input {
		if list, isList := value.([]any); !creationInputs.has(key) && value != nil && (!isList || len(list) > 0) {
			m.action = ask
		}
	}
	c.action, c.deeds = max(c.action, m.action), append(c.deeds, m.deed)
	return nil
}

// errOtherID does not name the repository, which the sandbox is not to learn.
var errOtherID = hint.New("its id is not that of anything in the granted repositories",
	"the user can grant another with --grant github:OWNER/REPO")

const ownerQuery = `query($id: ID!) { node(id: $id) {
	... on Repository { nameWithOwner }
	... on RepositoryNode { repository { nameWithOwner } }
	... on Ref { repository { nameWithOwner } }
} }`

// repositoryOf asks the server whose an id is. It returns "" if it cannot tell.
func (c *graphQLCheck) repositoryOf(id string) string {
	if known, ok := c.api.owners.Load(id); ok {
		return known.(string)
	}
	if c.lookups++; c.lookups > maxLookups || id == "" {
		return ""
	}
	var answer struct {
		Data struct {
			Node struct {
				NameWithOwner string
				Repository    struct{ NameWithOwner string }
			}
		}
	}
	question := map[string]any{"query": ownerQuery, "variables": map[string]string{"id": id}}
	if c.request.lookUpJSON(c.api.graphQL.String(), question, &answer) != nil {
		return ""
	}
	repository := cmp.Or(answer.Data.Node.NameWithOwner, answer.Data.Node.Repository.NameWithOwner)
	if c.api.find(repository) != "" {
		c.api.owners.Store(id, repository)
	}
	return repository
}

// arguments returns a field's, with the variables filled in.
func (c *graphQLCheck) arguments(operation *ast.OperationDefinition, field *ast.Field) (map[string]any, error) {
	whole := &ast.Value{Kind: ast.ObjectValue}
	for _, argument := range field.Arguments {
		whole.Children = append(whole.Children, &ast.ChildValue{Name: argument.Name, Value: argument.Value})
	}
	value, err := c.value(operation, whole)
	arguments, _ := value.(map[string]any)
	return arguments, err
}

func (c *graphQLCheck) value(operation *ast.OperationDefinition, v *ast.Value) (_ any, err error) {
	switch v.Kind {
	case ast.Variable:
		given, ok := c.variables[v.Raw]
		if declared := operation.VariableDefinitions.ForName(v.Raw); !ok && declared != nil &&
			declared.DefaultValue != nil {
			return c.value(operation, declared.DefaultValue) // which the parser keeps free of variables
		}
		return given, nil
	case ast.NullValue:
		return nil, nil
	case ast.ListValue:
		return make([]any, len(v.Children)), nil // no list names a repository
	case ast.ObjectValue:
		object := map[string]any{}
		for _, child := range v.Children {
			if _, twice := object[child.Name]; twice {
				return nil, fmt.Errorf("it gives %.100q twice", child.Name)
			}
			if object[child.Name], err = c.value(operation, child.Value); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v.Raw, nil
}
