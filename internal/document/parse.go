package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on what a user writes. The largest real definition known is 182 KB.
const (
	MaxBytes = 4 << 20
	MaxDepth = 200
)

var (
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	errTooDeep  = fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)
)

// Parse reads one YAML or JSON document as a user saved it.
func Parse(text string) (*Value, error) {
	if len(text) > MaxBytes {
		return nil, errTooLarge
	}
	data := []byte(strings.TrimPrefix(text, "\ufeff"))
	// YAML parsers refuse some valid JSON, such as the surrogate pairs that Python writes for emoji.
	if json.Valid(data) {
		return newJSONReader(data, MaxDepth).document()
	}
	return parseYAML(data)
}

// ParseJSON reads a server's reply, to which the limits on users' input do not apply.
func ParseJSON(data []byte) (*Value, error) {
	return newJSONReader(data, len(data), jsontext.AllowInvalidUTF8(true)).document()
}

type jsonReader struct {
	decoder  *jsontext.Decoder
	maxDepth int
	data     []byte
	// line is the line at offset counted.
	line, counted int
}

func newJSONReader(data []byte, maxDepth int, options ...jsontext.Options) *jsonReader {
	return &jsonReader{decoder: jsontext.NewDecoder(bytes.NewBuffer(data), options...), maxDepth: maxDepth, data: data, line: 1}
}

func (r *jsonReader) document() (*Value, error) {
	value, err := r.value()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := r.lineAt(int(syntax.ByteOffset))
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, errDuplicate(line, syntax.JSONPointer.LastToken())
		}
		return nil, fmt.Errorf("line %d: %w", line, syntax.Err)
	}
	if errors.Is(err, io.EOF) {
		return nil, errEmpty
	}
	return value, err
}

func (r *jsonReader) lineAt(offset int) int {
	if offset > r.counted {
		r.line += bytes.Count(r.data[r.counted:offset], []byte("\n"))
		r.counted = offset
	}
	return r.line
}

func (r *jsonReader) value() (*Value, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	value := &Value{Line: r.lineAt(int(r.decoder.InputOffset()))}
	if r.decoder.StackDepth() > r.maxDepth {
		return nil, fmt.Errorf("line %d: %w", value.Line, errTooDeep)
	}
	switch token.Kind() {
	case '{':
		value.Kind = Object
		return value, r.until('}', func() error { return r.member(value) })
	case '[':
		value.Kind = List
		return value, r.until(']', func() error {
			item, err := r.value()
			value.Items = append(value.Items, item)
			return err
		})
	case '"':
		value.Kind, value.Text = String, token.String()
	case '0':
		value.Kind, value.Text = Number, token.String()
	case 't', 'f':
		value.Kind, value.Text = Bool, token.String()
	default:
		value.Kind = Null
	}
	return value, nil
}

func (r *jsonReader) member(object *Value) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	value, err := r.value()
	object.Members = append(object.Members, Member{key, value})
	return err
}

func (r *jsonReader) until(end jsontext.Kind, readOne func() error) error {
	for r.decoder.PeekKind() != end {
		if err := readOne(); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

var errEmpty = errors.New("it is empty")

func errDuplicate(line int, key string) error {
	return fmt.Errorf("line %d: the key %q appears twice in one object", line, key)
}
