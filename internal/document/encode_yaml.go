package document

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAML writes the value for a person to edit, with its keys in their order and long texts as blocks.
func (v *Value) YAML() (string, error) {
	disguise, reveal := emojiStandIns(string(v.JSON()))
	text, err := yaml.Dump(v.yamlNode(disguise), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return reveal.Replace(string(text)), err
}

// emojiStandIns swaps the characters above U+FFFF for private-use ones that the text lacks. The library
// takes them for unprintable, and would write a whole prompt as one quoted line because of one emoji.
func emojiStandIns(text string) (disguise, reveal *strings.Replacer) {
	const firstPrivate, lastPrivate, lastBasic = '\ue000', '\uf8ff', '\uffff'
	present := map[rune]bool{}
	for _, r := range text {
		if r >= firstPrivate {
			present[r] = true
		}
	}
	var there, back []string
	standIn := firstPrivate
	for r := range present {
		for present[standIn] {
			standIn++
		}
		if r > lastBasic && standIn <= lastPrivate {
			there, back = append(there, string(r), string(standIn)), append(back, string(standIn), string(r))
			standIn++
		}
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}

func (v *Value) yamlNode(disguise *strings.Replacer) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v.Kind {
	case List:
		node.Kind = yaml.SequenceNode
		for _, item := range v.Items {
			node.Content = append(node.Content, item.yamlNode(disguise))
		}
	case Object:
		node.Kind = yaml.MappingNode
		for _, m := range v.Members {
			node.Content = append(node.Content, NewString(m.Key).yamlNode(disguise), m.Value.yamlNode(disguise))
		}
	case String:
		// After a byte order mark the library escapes every character, and a stand-in would not be found again.
		if node.SetString(v.Text); !strings.HasPrefix(v.Text, "\ufeff") {
			node.SetString(disguise.Replace(v.Text))
		}
	default:
		node.Value = string(v.JSON())
	}
	return node
}
