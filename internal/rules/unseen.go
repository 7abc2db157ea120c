package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// This file finds the arguments that a tool would act on, and that a rule about them would not see.

// checkAlternatives fails if r reads one of the parameters that stand in for each other, and args has only another.
func checkAlternatives(r *rule, args map[string]any, alternatives []string) error {
	var read, given string
	for _, name := range alternatives {
		isRead := slices.Contains(r.params, name)
		isGiven := args[name] != nil && args[name] != ""
		switch {
		case isRead && isGiven:
			return nil
		case isRead:
			read = name
		case isGiven:
			given = name
		}
	}
	if read == "" || given == "" {
		return nil
	}
	return fmt.Errorf("it reads %s, so give that and not only %s", read, given)
}

// checkSpelling fails if an object that takes any key has Amount where r reads amount,
// since many JSON decoders take the one for the other. The schema may be nil.
func checkSpelling(r *rule, args map[string]any, schema *jsonschema.Schema) error {
	readsAll := slices.Contains(r.params, "")
	for name, value := range args {
		property := propertyOf(schema, name)
		if property == nil {
			if err := checkKey(name, r.params); err != nil {
				return err
			}
		}
		if readsAll || slices.Contains(r.params, name) {
			if err := checkInnerKeys(value, property, r.fields); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkInnerKeys checks the keys at any depth of value that its schema, which may be nil, does not name.
func checkInnerKeys(value any, schema *jsonschema.Schema, fields []string) error {
	switch value := value.(type) {
	case []any:
		if schema != nil {
			schema = schema.Items
		}
		for _, item := range value {
			if err := checkInnerKeys(item, schema, fields); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, member := range value {
			property := propertyOf(schema, key)
			if property == nil {
				if err := checkKey(key, fields); err != nil {
					return err
				}
			}
			if err := checkInnerKeys(member, property, fields); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKey fails if key differs only in case from one of the names that a rule reads.
func checkKey(key string, read []string) error {
	for _, name := range read {
		if key != name && strings.EqualFold(key, name) && !slices.Contains(read, key) {
			return fmt.Errorf("spell the argument %q as %q", key, name)
		}
	}
	return nil
}

func propertyOf(schema *jsonschema.Schema, name string) *jsonschema.Schema {
	if schema == nil {
		return nil
	}
	return schema.Properties[name]
}
