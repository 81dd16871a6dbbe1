package typed

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Schema returns the arguments and blocks.
func Schema() (map[string]schema.Attribute, map[string]schema.Block) {
	return schemaOf(root, false)
}

// Terraform demands a single block's required attributes even when the block is left out, so there
// Validate demands them instead.
func schemaOf(fields []field, inSingleBlock bool) (map[string]schema.Attribute, map[string]schema.Block) {
	attributes, nested := map[string]schema.Attribute{}, map[string]schema.Block{}
	for _, f := range fields {
		if !f.isBlock() {
			attributes[f.name] = f.attribute(f.required && !inSingleBlock)
			continue
		}
		a, b := schemaOf(f.fields, f.kind == block)
		if f.kind == block {
			nested[f.name] = schema.SingleNestedBlock{MarkdownDescription: f.doc, Attributes: a, Blocks: b}
		} else {
			nested[f.name] = schema.ListNestedBlock{MarkdownDescription: f.doc, NestedObject: schema.NestedBlockObject{Attributes: a, Blocks: b}}
		}
	}
	return attributes, nested
}

func (f field) attribute(required bool) schema.Attribute {
	doc, optional, computed := f.description(required), !required, f.hasDefault()
	switch f.kind {
	case integer:
		return schema.Int32Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case number:
		return schema.NumberAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case boolean:
		return schema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case texts:
		return schema.ListAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: types.StringType}
	case textLists:
		return schema.MapAttribute{MarkdownDescription: doc, Optional: true, Computed: true, ElementType: types.ListType{ElemType: types.StringType}}
	case headers, sensitiveHeaders:
		return schema.MapAttribute{MarkdownDescription: doc, Optional: true, Computed: true, ElementType: types.StringType, Sensitive: f.kind == sensitiveHeaders}
	default:
		return schema.StringAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	}
}

func (f field) description(requiredBySchema bool) string {
	doc := f.doc
	if f.required && !requiredBySchema {
		doc += " Required."
	}
	if len(f.oneOf) > 0 {
		doc += " One of `" + strings.Join(f.oneOf, "`, `") + "`."
	}
	if f.fallback != nil {
		doc += fmt.Sprintf(" Defaults to `%s`.", f.fallback.Text)
	}
	return doc
}
