package python

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
)

// A dumper writes a tree as testdata/oracle.py does. It finds the fields by
// reflection, so its count of nodes also checks the walker.
type dumper struct {
	strings.Builder
	nodes int
}

func (d *dumper) value(v reflect.Value, inFString bool) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			d.WriteByte('-')
		} else {
			d.node(v.Interface().(Node), inFString)
		}
	case reflect.Slice:
		d.WriteByte('[')
		for i := range v.Len() {
			if i > 0 {
				d.WriteByte(' ')
			}
			d.value(v.Index(i), inFString)
		}
		d.WriteByte(']')
	case reflect.String:
		if d.WriteString(v.String()); v.Len() == 0 {
			d.WriteByte('-')
		}
	case reflect.Bool:
		if v.Bool() {
			d.WriteByte('1')
		} else {
			d.WriteByte('0')
		}
	case reflect.Int:
		d.WriteString(strconv.FormatInt(v.Int(), 10))
	default:
		d.WriteString(strconv.FormatUint(v.Uint(), 10))
	}
}

func (d *dumper) node(node Node, inFString bool) {
	d.nodes++
	line := node.Line()
	switch n := node.(type) {
	case *Module, *Comprehension, *WithItem, *MatchCase:
		line = 0 // CPython gives these no position
	case *Constant:
		if inFString {
			line = 0 // where a merged run of text "starts" varies between patch releases
		}
		fmt.Fprintf(d, "(Constant@%d %d %s)", line, n.Kind, dumpConstant(n))
		return
	}
	_, joined := node.(*JoinedStr)
	v := reflect.ValueOf(node).Elem()
	d.WriteString("(" + v.Type().Name() + "@" + strconv.Itoa(line) + " ")
	for i := 1; i < v.NumField(); i++ {
		if i > 1 {
			d.WriteByte(' ')
		}
		d.value(v.Field(i), joined)
	}
	d.WriteByte(')')
}

func dumpConstant(c *Constant) string {
	switch c.Kind {
	case Int:
		n, _ := new(big.Int).SetString(c.Value, 0)
		return n.Text(16)
	case Float, Imaginary:
		f, _ := strconv.ParseFloat(strings.TrimRight(c.Value, "jJ"), 64)
		return fmt.Sprintf("%016x", math.Float64bits(f))
	}
	return fmt.Sprintf("%x", c.Value)
}
