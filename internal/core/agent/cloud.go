package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	stored "github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/egress"
)

// A cloud serves Claude to those with its own kind of login. Claude Code inside
// speaks the cloud's protocol with a placeholder, and the gateway logs in.
type cloud struct {
	// name is how its variables spell it.
	name string
	// choosers are its other variables that say where requests go, and in whose name.
	choosers  []string
	loginHint string
	// describe says where the cloud is, and sets the variables inside.
	describe func(*draft) (cloudAPI, error)
	// login gives the provider what adds the credentials.
	login func(*draft, stored.Environ, []layer, *egress.Provider) error
}

// A cloudAPI is a cloud's base URL, the paths below it that get the login, and its further hosts.
type cloudAPI struct {
	upstream     string
	paths, hosts []string
}

// clouds are in the order in which Claude Code looks for them.
var clouds = [...]cloud{
	{
		name: "BEDROCK", describe: (*draft).describeBedrock, login: (*draft).loginToBedrock,
		choosers: []string{
			"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
			"AWS_SESSION_TOKEN", bedrockKey, bedrockSmallRegion,
		},
		loginHint: "log in outside Airlock, as with aws sso login (version 2 of aws), or set " + bedrockKey,
	},
	{
		name: "FOUNDRY", describe: (*draft).describeFoundry, login: (*draft).loginToFoundry,
		choosers: []string{
			"ANTHROPIC_FOUNDRY_RESOURCE", foundryKey, foundryToken, "AZURE_TENANT_ID", "AZURE_CLIENT_ID",
			"AZURE_CLIENT_SECRET",
		},
		loginHint: "run az login outside Airlock, or set " + foundryKey,
	},
	{
		name: "VERTEX", describe: (*draft).describeVertex, login: (*draft).loginToVertex,
		choosers: []string{
			"CLOUD_ML_REGION", vertexProject, "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT",
			"GOOGLE_APPLICATION_CREDENTIALS",
		},
		loginHint: "run gcloud auth application-default login outside Airlock",
	},
}

const (
	bedrockKey, bedrockSmallRegion = "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"
	foundryKey, foundryToken       = "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"
	vertexProject                  = "ANTHROPIC_VERTEX_PROJECT_ID"
)

func (c cloud) switchVariable() string { return "CLAUDE_CODE_USE_" + c.name }
func (c cloud) urlVariable() string    { return "ANTHROPIC_" + c.name + "_BASE_URL" }
func (c cloud) skipVariable() string   { return "CLAUDE_CODE_SKIP_" + c.name + "_AUTH" }

func (h host) isOn(variable string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(h.getenv(variable)))
}

func isCloudSwitch(variable string) bool {
	return slices.ContainsFunc(clouds[:], func(c cloud) bool { return c.switchVariable() == variable })
}

// chosenCloud returns nil if Claude Code is to call Anthropic or a gateway.
func (d *draft) chosenCloud() *cloud {
	for i, c := range clouds {
		if d.needsLogin && d.isOn(c.switchVariable()) && !slices.Contains(d.setup.Withheld, c.switchVariable()) {
			return &clouds[i]
		}
	}
	return nil
}

// connectCloud adds a cloud as the provider.
func (d *draft) connectCloud(c *cloud, layers []layer, headers http.Header) error {
	choosers := append([]string{c.switchVariable(), c.urlVariable(), c.skipVariable()}, c.choosers...)
	if err := d.checkChoosers(layers, choosers); err != nil {
		return err
	}
	env := stored.Environ(d.helperEnviron(layers))
	for _, name := range choosers {
		if value := d.getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
		delete(d.inside, name)
	}
	d.withhold(choosers...)
	for place, names := range d.leftOut { // they have their effect outside
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.Contains(choosers,
				strings.TrimPrefix(name, "env."))
		})
		if d.leftOut[place] = names; len(names) == 0 {
			delete(d.leftOut, place)
		}
	}
	d.inside[c.switchVariable()] = "1"
	api, err := c.describe(d)
	if err != nil {
		return err
	}

	gateway := d.getenv(c.urlVariable())
	provider := egress.Provider{
		Name: label(d.profile.Name), Upstream: cmp.Or(gateway, api.upstream), LoginHint: c.loginHint, Getenv: d.getenv,
	}
	if !d.isOn(c.skipVariable()) {
		if err := c.login(d, env, layers, &provider); err != nil {
			return hint.Wrap(fmt.Errorf("cannot use the login for %s: %w", c.switchVariable(), err), "%s", c.loginHint)
		}
		// a gateway logs in, and may want a token of its own
	} else if token := d.getenv(claudeToken.Variable); token != "" {
		headers.Set("Authorization", "Bearer "+token)
	}
	login := provider.Headers
	provider.Headers = func() (all http.Header, err error) {
		if all = (http.Header{}); login != nil {
			all, err = login()
		}
		if err != nil {
			return nil, hint.Wrap(err, "%s", c.loginHint)
		}
		maps.Copy(all, headers)
		return all, nil
	}
	if _, err := provider.Headers(); err != nil { // now, and not as a 401 later
		return fmt.Errorf("cannot use the login for %s: %w", c.switchVariable(), err)
	}

	d.baseURL = route{direct: true, headers: headers}.address(&provider)
	if base, err := url.Parse(provider.Upstream); err == nil { // or else the gateway reports it
		provider.Paths = below(strings.TrimSuffix(base.Path, "/"), api.paths)
	}
	if gateway != "" {
		d.inside[c.urlVariable()] = d.baseURL
	} else {
		provider.Hosts = append(provider.Hosts, api.hosts...)
	}
	d.setup.Providers = append(d.setup.Providers, provider)
	return nil
}

// checkChoosers fails if a project would choose the cloud, its region or its account.
func (d *draft) checkChoosers(layers []layer, choosers []string) error {
	for _, l := range layers {
		for name, value := range l.variables() {
			_, given := d.given[name]
			chooses := slices.Contains(choosers, name) || strings.HasPrefix(name, "VERTEX_REGION_")
			if l.kind != sharedLayer || !chooses || given {
				continue
			}
			own := stored.Environ(d.helperEnviron(layers)).Get(name)
			if strings.TrimSpace(value) != own && (own == "" || !isCloudSwitch(name)) { // the user's switch just stands
				return errProjectChooses(d.short(l.place), name)
			}
		}
	}
	return nil
}

// carryLabel returns a variable's value, which becomes part of a host's name or a path, and passes it on.
func (d *draft) carryLabel(name, value string) (string, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9][\w:-]*$`).MatchString(value) {
		return "", hint.New(name+" is not set to a plain name, and Airlock does not guess where your code may go",
			"set "+name)
	}
	d.inside[name] = value
	return value, nil
}

func (d *draft) describeBedrock() (api cloudAPI, err error) {
	region := cmp.Or(d.getenv("AWS_REGION"), d.getenv("AWS_DEFAULT_REGION"))
	if region == "" {
		env := slices.Concat(stored.Environ(d.Environ),
			[]string{"AWS_PROFILE=" + cmp.Or(d.getenv("AWS_PROFILE"), "default")})
		region, _ = env.Output("", "aws", "configure", "get", "region") // without one, the user is asked to set it
	}
	for name, value := range map[string]string{"AWS_REGION": region, bedrockSmallRegion: d.getenv(bedrockSmallRegion)} {
		if name == bedrockSmallRegion && value == "" {
			continue
		}
		if _, err := d.carryLabel(name, value); err != nil {
			return api, err
		}
		api.hosts = append(api.hosts, "bedrock-runtime."+value+".amazonaws.com:443",
			"bedrock."+value+".amazonaws.com:443")
	}
	d.inside[bedrockKey] = Placeholder
	api.upstream, api.paths = "https://bedrock-runtime."+region+".amazonaws.com",
		[]string{"POST %s/model", "GET %s/inference-profiles"}
	return api, nil
}

func (d *draft) loginToBedrock(env stored.Environ, layers []layer, provider *egress.Provider) error {
	if key := d.getenv(bedrockKey); key != "" {
		provider.Headers = bearerFrom(stored.Fixed(stored.Secret{Token: key}), nil)
		return nil
	}
	export, err := d.claudeCommand(layers, "awsCredentialExport")
	if err != nil {
		return err
	}
	login, region, small := env.AWS(export), d.inside["AWS_REGION"], d.inside[bedrockSmallRegion]
	provider.Public = []string{"X-Amz-Date"}
	provider.Sign = func(ctx context.Context, method string, to *url.URL, body []byte) (http.Header, error) {
		if small != "" && strings.Contains(to.Host, "."+small+".") {
			return login.Sign(ctx, "bedrock", small, method, to, body)
		}
		return login.Sign(ctx, "bedrock", region, method, to, body)
	}
	provider.Headers = func() (http.Header, error) {
		_, err := login()
		return http.Header{}, err
	}
	return nil
}

func (d *draft) describeVertex() (api cloudAPI, err error) {
	project, err := d.carryLabel(vertexProject,
		cmp.Or(d.getenv("GCLOUD_PROJECT"), d.getenv("GOOGLE_CLOUD_PROJECT"), d.getenv(vertexProject)))
	regions := []string{"CLOUD_ML_REGION"}
	for name, value := range d.env {
		if strings.HasPrefix(name, "VERTEX_REGION_") && value != "" { // for one model
			regions = append(regions, name)
		}
	}
	for _, name := range regions {
		region, failure := d.carryLabel(name, d.getenv(name))
		host := region + "-aiplatform.googleapis.com"
		if region == "global" {
			host = "aiplatform.googleapis.com"
		} else if !strings.Contains(region, "-") { // a continent
			host = "aiplatform." + region + ".rep.googleapis.com"
		}
		err, api.upstream, api.hosts = cmp.Or(err, failure), cmp.Or(api.upstream, "https://"+host+"/v1"),
			append(api.hosts, host+":443")
		api.paths = append(api.paths, "POST %s/projects/"+project+"/locations/"+region+"/publishers/anthropic/models")
	}
	d.inside["CLAUDE_CODE_SKIP_VERTEX_AUTH"] = "1"
	return api, err
}

func (d *draft) loginToVertex(env stored.Environ, _ []layer, provider *egress.Provider) error {
	const quotaHeader = "X-Goog-User-Project"
	source, quotaProject, err := env.Google()
	more := http.Header{}
	if quotaProject != "" {
		more.Set(quotaHeader, quotaProject)
	}
	provider.Headers, provider.Public = bearerFrom(source, more), []string{quotaHeader}
	return err
}

func (d *draft) describeFoundry() (api cloudAPI, err error) {
	if d.getenv("ANTHROPIC_FOUNDRY_BASE_URL") == "" {
		api.upstream, err = d.carryLabel("ANTHROPIC_FOUNDRY_RESOURCE", d.getenv("ANTHROPIC_FOUNDRY_RESOURCE"))
	}
	d.inside[foundryKey] = Placeholder
	api.upstream, api.paths = "https://"+api.upstream+".services.ai.azure.com/anthropic",
		[]string{"POST %s/v1/messages", "GET %s/v1/models"}
	return api, err
}

func (d *draft) loginToFoundry(env stored.Environ, _ []layer, provider *egress.Provider) error {
	provider.Headers = bearerFrom(stored.First(env.Variable(foundryToken),
		env.Azure("https://cognitiveservices.azure.com")), nil)
	if key := d.getenv(foundryKey); key != "" && d.getenv(foundryToken) == "" {
		provider.Headers = func() (http.Header, error) { return http.Header{claudeKey.Header: {key}}, nil }
	}
	return nil
}

func bearerFrom(source stored.Source, more http.Header) func() (http.Header, error) {
	return func() (http.Header, error) {
		secret, err := source()
		if err == nil && secret.Token == "" {
			err = errors.New("it yields no token")
		}
		headers := http.Header{"Authorization": {"Bearer " + secret.Token}}
		maps.Copy(headers, more)
		return headers, err
	}
}
