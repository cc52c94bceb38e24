package setup

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// maxExamples is how many of a README's are tried. The later ones are mostly for other editors.
const maxExamples = 2

// documented returns the configs that the artifact describes.
func documented(sbom *recon.SBOM) []config {
	var examples []config
	keys := manifestVariables(sbom)
	readme := readmeOf(sbom)
	for _, server := range serversIn(readme) {
		name := strings.ReplaceAll(strings.ToLower(sbom.Name), "_", "-")
		startsIt := server.Launch != nil && !strings.HasPrefix(server.Source, "oci:") && name != "" &&
			strings.Contains(server.Source, name)
		if !startsIt {
			if len(keys) == 0 && len(server.Argv) > 0 { // another way to start it wants the same variables
				maps.Copy(keys, server.Env)
			}
			continue
		}
		example := config{server.Launch.Args, server.Env}
		known := slices.ContainsFunc(
			examples,
			func(c config) bool { return slices.Equal(c.args, example.args) && len(c.env) == len(example.env) },
		)
		if !known && len(examples) < maxExamples {
			examples = append(examples, example)
		}
	}
	if len(keys) == 0 {
		keys = keysInCode(sbom, readme)
	}
	if len(examples) == 0 && len(keys) > 0 {
		return []config{{env: keys}}
	}
	for i, example := range examples {
		if len(example.env) == 0 {
			examples[i].env = keys
		}
	}
	return examples
}

func readmeOf(sbom *recon.SBOM) string {
	for _, file := range sbom.Files {
		if strings.EqualFold(file.Path, "README.md") || strings.HasSuffix(file.Path, ".dist-info/METADATA") {
			return file.Text
		}
	}
	return ""
}

// serversIn returns the servers that the blocks of JSON in a README declare.
func serversIn(readme string) []*recon.Server {
	document, _ := recon.FromTexts(map[string]string{"README.md": readme})
	var servers []*recon.Server
	for _, fence := range document.Files[0].Fences {
		code := strings.TrimSpace(fence.Code)
		if strings.HasPrefix(code, `"`) { // a part of a larger file
			code = "{" + code + "}"
		}
		if strings.HasPrefix(code, "{") {
			settings, _ := recon.FromTexts(map[string]string{"mcp.json": code})
			servers = append(servers, settings.Servers...)
		}
	}
	return servers
}

// manifestVariables returns those that the server.json of the MCP registry calls required or secret.
func manifestVariables(sbom *recon.SBOM) map[string]string {
	var manifest struct {
		Packages []struct {
			EnvironmentVariables []struct {
				Name                 string
				IsRequired, IsSecret bool
			}
		}
	}
	if file := sbom.File("server.json"); file != nil {
		_ = json.Unmarshal([]byte(file.Text), &manifest) // then it names none
	}
	variables := map[string]string{}
	for _, p := range manifest.Packages {
		for _, v := range p.EnvironmentVariables {
			if v.IsRequired || v.IsSecret {
				variables[v.Name] = ""
			}
		}
	}
	return variables
}

var variableRead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`env(?:iron)?(?:\.|\.get\(["']|[\[(]["'])([A-Z][A-Z0-9_]+)`)
})

// keysInCode returns the secrets that the code reads. Of a bundle's, most are its
// libraries', so they count only if the README has them too.
func keysInCode(sbom *recon.SBOM, readme string) map[string]string {
	keys := map[string]string{}
	for _, file := range sbom.Files {
		if !file.Language.IsProgram() || strings.Contains(file.Path, "node_modules/") {
			continue
		}
		for _, match := range variableRead().FindAllStringSubmatch(file.Text, -1) {
			if _, secret := sensitive.Variable(match[1]); secret && (!file.IsBundle() ||
				strings.Contains(readme, match[1])) {
				keys[match[1]] = ""
			}
		}
	}
	return keys
}
