package main

import (
	"maps"
	"reflect"

	tfjson "github.com/hashicorp/terraform-json"
)

// dropRepeats leaves out of a sub-agent what the top agent's page already says, which would otherwise fill half
// of it. Its description points to the top.
func dropRepeats(deployment *tfjson.SchemaBlock) {
	member := deployment.NestedBlocks["sub_agent"].Block
	maps.DeleteFunc(member.Attributes, func(key string, a *tfjson.SchemaAttribute) bool {
		return key != "name" && reflect.DeepEqual(a, deployment.Attributes[key])
	})
	maps.DeleteFunc(member.NestedBlocks, func(key string, b *tfjson.SchemaBlockType) bool {
		return reflect.DeepEqual(b, deployment.NestedBlocks[key])
	})
}
