package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// version12 opens files that some tools write. The parser reads YAML 1.2, but takes only 1.1 in this directive.
var version12 = regexp.MustCompile(`\A((?:\s*#.*\n)*\s*%YAML[ \t]+1\.)2`)

func parseYAML(data []byte) (*Value, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(version12.ReplaceAll(data, []byte("${1}1"))))
	var root *yaml.Node
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w%s", describeYAMLError(err), likelyCause(data))
		}
		// A closing "---" opens a document with nothing in it.
		if content := node.Content[0]; content.ShortTag() == "!!null" {
			continue
		} else if root != nil {
			return nil, fmt.Errorf("line %d: a second document starts here, and a file can hold only one", node.Line)
		}
		root = node.Content[0]
	}
	if root == nil {
		return nil, errEmpty
	}
	return (&yamlReader{budget: MaxBytes}).value(root, 1)
}

func describeYAMLError(err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok || load.Mark.Line == 0 {
		return err
	}
	if load.ContextMsg != "" && load.ContextMark.Line != 0 && load.ContextMark.Line != load.Mark.Line {
		return fmt.Errorf("line %d: %s, %s that starts on line %d", load.Mark.Line, load.Message, load.ContextMsg, load.ContextMark.Line)
	}
	return fmt.Errorf("line %d: %s", load.Mark.Line, load.Message)
}

// habits are mistakes that are hard to see, and that the parser's message does not name.
var habits = []struct {
	sign  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile("(?m)^```"), "has a Markdown fence"},
	{regexp.MustCompile(`(?m)^[ \t]*(//|/\*)`), "has a comment that does not start with #"},
	{regexp.MustCompile(`(?m)(^ *-?|:)\x{a0}`), "has a no-break space where a plain one belongs"},
	{regexp.MustCompile(`(?m)^ *\t+[\w-]`), "is indented with a tab, and YAML needs spaces"},
}

func likelyCause(data []byte) string {
	for _, habit := range habits {
		if at := habit.sign.FindIndex(data); at != nil {
			return fmt.Sprintf(" (line %d %s)", 1+bytes.Count(data[:at[0]], []byte("\n")), habit.cause)
		}
	}
	return ""
}

// yamlReader expands aliases, and counts what they expand to against the size limit.
type yamlReader struct{ budget int }

func (r *yamlReader) value(node *yaml.Node, depth int) (*Value, error) {
	// An alias of itself ends at the depth limit too.
	if depth > MaxDepth && node.Kind != yaml.ScalarNode {
		return nil, fmt.Errorf("line %d: %w", node.Line, errTooDeep)
	}
	if err := r.spend(node); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, depth)
	case yaml.MappingNode:
		return r.object(node, depth)
	case yaml.SequenceNode:
		list := &Value{Kind: List, Line: node.Line}
		for _, child := range node.Content {
			item, err := r.value(child, depth+1)
			if err != nil {
				return nil, err
			}
			list.Items = append(list.Items, item)
		}
		return list, nil
	default:
		return scalar(node)
	}
}

func (r *yamlReader) spend(node *yaml.Node) error {
	const punctuation = 2
	if r.budget -= len(node.Value) + punctuation; r.budget < 0 {
		return fmt.Errorf("line %d: with its aliases written out, %w", node.Line, errTooLarge)
	}
	if tag := node.ShortTag(); !knownTag.MatchString(tag) {
		return fmt.Errorf("line %d: the tag %s has no meaning here; if it is part of the text, put the text in quotes", node.Line, tag)
	}
	return nil
}

var knownTag = regexp.MustCompile(`^!!(str|int|float|bool|null|timestamp|map|seq|merge)$`)

func (r *yamlReader) object(node *yaml.Node, depth int) (*Value, error) {
	own := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key := keyNode(node.Content[i])
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key must be text; a value that starts with { needs quotes", key.Line)
		}
		if own[key.Value] {
			return nil, errDuplicate(key.Line, key.Value)
		}
		own[key.Value] = true
		if err := r.spend(key); err != nil {
			return nil, err
		}
	}
	object := &Value{Kind: Object, Line: node.Line}
	for i := 0; i < len(node.Content); i += 2 {
		key := keyNode(node.Content[i])
		value, err := r.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		value.Line = node.Content[i].Line
		if key.ShortTag() != "!!merge" {
			object.Members = append(object.Members, Member{key.Value, value})
		} else if err := merge(object, value, own); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func keyNode(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// merge follows "<<": the object's own keys win, then the earlier sources.
func merge(object, value *Value, taken map[string]bool) error {
	sources := []*Value{value}
	if value.Is(List) {
		sources = value.Items
	}
	for _, source := range sources {
		if !source.Is(Object) {
			return fmt.Errorf("line %d: << can merge only objects, not %s", value.Line, source.Kind)
		}
		for _, m := range source.Members {
			if !taken[m.Key] {
				taken[m.Key] = true
				object.Members = append(object.Members, m)
			}
		}
	}
	return nil
}

func scalar(node *yaml.Node) (*Value, error) {
	value := &Value{Kind: String, Text: node.Value, Line: node.Line}
	var err error
	switch node.ShortTag() {
	case "!!null":
		value.Kind, value.Text = Null, ""
	case "!!bool":
		var b bool
		err = node.Decode(&b)
		value.Kind, value.Text = Bool, strconv.FormatBool(b)
	case "!!int", "!!float":
		value.Kind = Number
		value.Text, err = number(node)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", node.Line, err)
	}
	return value, nil
}

var (
	leadingZero = regexp.MustCompile(`^[-+]?0\d`)
	jsonNumber  = regexp.MustCompile(`^-?\d`)
)

func number(node *yaml.Node) (string, error) {
	if jsonNumber.MatchString(node.Value) && json.Valid([]byte(node.Value)) {
		return node.Value, nil
	}
	if leadingZero.MatchString(node.Value) {
		return "", fmt.Errorf("%s could be text, or an octal or a decimal number; put it in quotes or drop the leading zero", node.Value)
	}
	if whole := int64(0); node.ShortTag() == "!!int" && node.Decode(&whole) == nil {
		return strconv.FormatInt(whole, 10), nil
	}
	var f float64
	if node.Decode(&f) != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return "", fmt.Errorf("%s is not a number that JSON can hold", node.Value)
	}
	return strconv.FormatFloat(f, 'f', -1, 64), nil
}
