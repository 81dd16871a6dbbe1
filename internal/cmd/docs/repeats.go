package main

import (
	"maps"
	"reflect"

	tfjson "github.com/hashicorp/terraform-json"
)

// dropRepeats leaves out of a sub-agent, planner and fallback what the top agent's page already says,
// which would otherwise fill three quarters of it. Their descriptions point to the top.
func dropRepeats(deployment *tfjson.SchemaBlock) {
	for _, name := range []string{"sub_agent", "planner", "fallback"} {
		member := deployment.NestedBlocks[name].Block
		maps.DeleteFunc(member.Attributes, func(key string, a *tfjson.SchemaAttribute) bool {
			return key != "name" && reflect.DeepEqual(a, deployment.Attributes[key])
		})
		maps.DeleteFunc(member.NestedBlocks, func(key string, b *tfjson.SchemaBlockType) bool {
			return reflect.DeepEqual(b, deployment.NestedBlocks[key])
		})
	}
}
