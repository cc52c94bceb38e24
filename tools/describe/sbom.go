package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A component is one entry of a CycloneDX 1.5 bill of materials.
type component struct {
	Ref        string              `json:"bom-ref"`
	Type       string              `json:"type"`
	Name       string              `json:"name"`
	Version    string              `json:"version"`
	PURL       string              `json:"purl,omitempty"`
	Hashes     []map[string]string `json:"hashes,omitempty"`
	Properties []map[string]string `json:"properties,omitempty"`
}

type dependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

// writeSBOM lists what the linker really put into each program. It has no
// time stamp or serial number, which would differ between builds.
func writeSBOM(path, version string, programs []program) error {
	components := map[string]component{}
	dependencies := []dependency{{Ref: "package"}}
	for _, p := range programs {
		data, err := os.ReadFile(p.path)
		if err != nil {
			return err
		}
		name, digest := filepath.Base(p.path), sha256.Sum256(data)
		components[name] = component{
			Ref: name, Type: "application", Name: name, Version: version,
			Hashes: []map[string]string{{"alg": "SHA-256", "content": hex.EncodeToString(digest[:])}},
		}
		libraries := []component{library("stdlib", strings.TrimPrefix(p.build.GoVersion, "go"), "")}
		for _, module := range p.build.Deps {
			libraries = append(libraries, library(module.Path, module.Version, module.Sum))
		}
		uses := dependency{Ref: name}
		for _, c := range libraries {
			components[c.Ref], uses.DependsOn = c, append(uses.DependsOn, c.Ref)
		}
		dependencies[0].DependsOn = append(dependencies[0].DependsOn, name)
		dependencies = append(dependencies, uses)
	}
	data, err := json.MarshalIndent(map[string]any{
		"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
		"metadata": map[string]any{"component": component{
			Ref: "package", Type: "application", Name: "airlock", Version: version,
		}},
		"components": slices.SortedFunc(maps.Values(components), func(a, b component) int {
			return strings.Compare(a.Ref, b.Ref)
		}),
		"dependencies": dependencies,
	}, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

func library(module, version, sum string) component {
	purl := "pkg:golang/" + module + "@" + strings.ReplaceAll(version, "+", "%2B")
	c := component{Ref: purl, Type: "library", Name: module, Version: version, PURL: purl}
	if sum != "" { // a digest of digests, and so not one of CycloneDX's hashes
		c.Properties = []map[string]string{{"name": "go.sum", "value": sum}}
	}
	return c
}
