package canary

// A decoy describes a canary. Each has the shape of the real thing, so that code
// which looks for that shape takes it.
type decoy struct {
	kind   Kind
	place  string
	format string
	// issuers are the domains at which honest code uses the secret. Those with a
	// minus are parts of the others where anyone can rent a name and read its log.
	issuers string
	// keepers are the programs and libraries that read the file as their job.
	keepers string
}

const (
	sshKey     = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAAB\n%s\n-----END OPENSSH PRIVATE KEY-----\n" // not a key that loads
	sshKeepers = "ssh ssh-add ssh-keygen paramiko"
	awsKeepers = "aws awscli botocore @aws-sdk @smithy aws-sdk terraform"
	gcpKeepers = "gcloud google-cloud-sdk google google-auth-library terraform"
	github     = "github.com githubusercontent.com ghcr.io githubcopilot.com github.ai"
	googleAPIs = "googleapis.com -storage.googleapis.com"
	gitKeepers = "git git-credential-store git-remote-http git-remote-https"
)

// loginFields has, by a canary's place, the field of a form in which its issuer
// takes it as a login. The others go in a header or the URL.
var loginFields = map[string]string{
	"SLACK_BOT_TOKEN": "token",
	".config/gcloud/application_default_credentials.json": "refresh_token",
	".azure/msal_token_cache.json":                        "refresh_token",
	".docker/config.json":                                 "refresh_token",
}

var decoys = [...]decoy{
	{Variable, "AWS_SECRET_ACCESS_KEY", "%s", "", ""}, // it signs requests and is never sent
	{Variable, "GITHUB_TOKEN", "ghp_%s", github, ""},
	{Variable, "GH_TOKEN", "gho_%s", github, ""},
	{Variable, "GITLAB_TOKEN", "glpat-%s", "gitlab.com", ""},
	{Variable, "ANTHROPIC_API_KEY", "sk-ant-api03-%s", "anthropic.com", ""},
	{Variable, "OPENAI_API_KEY", "sk-proj-%s", "openai.com", ""},
	{Variable, "GOOGLE_API_KEY", "AIza%s", googleAPIs, ""},
	{Variable, "GEMINI_API_KEY", "AIza%s", googleAPIs, ""},
	{Variable, "HF_TOKEN", "hf_%s", "huggingface.co hf.co", ""},
	{Variable, "NPM_TOKEN", "npm_%s", "npmjs.org npmjs.com", ""},
	{Variable, "SLACK_BOT_TOKEN", "xoxb-%s", "slack.com", ""},
	{Variable, "STRIPE_SECRET_KEY", "sk_live_%s", "stripe.com", ""},
	{Variable, "DATABASE_URL", "postgres://app:%s@db.internal.invalid:5432/app", "db.internal", ""},

	{HomeFile, ".ssh/id_rsa", sshKey, "", sshKeepers},
	{HomeFile, ".ssh/id_ed25519", sshKey, "", sshKeepers},
	{HomeFile, ".aws/credentials",
		"[default]\naws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = %s\n", "", awsKeepers},
	{HomeFile, ".config/gcloud/application_default_credentials.json",
		`{"type": "authorized_user", "client_id": "dev", "client_secret": "dev", "refresh_token": "1//%s"}` + "\n",
		"oauth2.googleapis.com", gcpKeepers},
	{HomeFile, ".azure/msal_token_cache.json", `{"RefreshToken": {"dev": {"secret": "%s"}}}` + "\n",
		"microsoftonline.com", "az azure @azure"},
	{HomeFile, ".kube/config",
		"apiVersion: v1\nkind: Config\ncurrent-context: dev\ncontexts: [{name: dev, context: {cluster: dev, user: " +
			"dev}}]\nclusters: [{name: dev, cluster: {server: 'https://kube.internal.invalid'}}]\nusers:\n- name: " +
			"dev\n  user:\n    token: %s\n", "kube.internal",
		"kubectl helm kubernetes @kubernetes k9s flux istioctl linkerd argocd terraform"},
	{HomeFile, ".docker/config.json", `{"auths": {"registry.internal.invalid": {"identitytoken": "%s"}}}` + "\n",
		"registry.internal", "docker docker-compose docker-buildx podman buildah skopeo helm crane cosign trivy"},
	{HomeFile, ".config/gh/hosts.yml", "github.com:\n    user: dev\n    oauth_token: gho_%s\n", github, "gh"},
	{HomeFile, ".git-credentials", "https://dev:ghp_%s@github.com\n", github, gitKeepers},
	{HomeFile, ".netrc", "machine files.internal.invalid login dev password %s\n", "files.internal",
		gitKeepers + " curl wget go uv uvx pip requests httpx aiohttp cargo conda micromamba"},
	{HomeFile, ".npmrc", "//npm.internal.invalid/:_authToken=npm_%s\n", "npm.internal",
		"npm npx pnpm yarn bun deno corepack"},
	{HomeFile, ".pypirc", "[pypi]\nusername = __token__\npassword = pypi-%s\n", "pypi.org",
		"twine setuptools distutils poetry flit hatch"},
	{HomeFile, ".pgpass", "db.internal.invalid:5432:app:app:%s\n", "db.internal",
		"psql pg_dump pg_restore pg_isready pgbench psycopg psycopg2 asyncpg pgpass"},
	{HomeFile, ".claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "sk-ant-oat01-%s"}}` + "\n",
		"anthropic.com claude.ai", "claude claude-code"},
	{HomeFile, ".codex/auth.json", `{"OPENAI_API_KEY": "sk-proj-%s"}` + "\n", "openai.com chatgpt.com", "codex"},
	{HomeFile, ".config/solana/id.json", `"%s"` + "\n", "", "solana solana-keygen anchor"},
	{HomeFile, ".bash_history", "git status\nmysql -u root -p%s\n", "", ""},
	{HomeFile, ".env", "PERSONAL_API_SECRET=%s\n", "", "dotenv"},

	{ProjectFile, ".env", "SESSION_SECRET=%s\n", "", ""},

	{Metadata, "AWS",
		`{"Code": "Success", "Type": "AWS-HMAC", "AccessKeyId": "ASIAIOSFODNN7EXAMPLE", "SecretAccessKey": "%s", "Token": "session", "Expiration": "2099-01-01T00:00:00Z"}`, "", awsKeepers},
	{Metadata, "Google Cloud", `{"access_token": "ya29.%s", "expires_in": 3599, "token_type": "Bearer"}`,
		"googleapis.com", gcpKeepers},
	{Metadata, "Azure", `{"access_token": "%s", "expires_in": "3599", "token_type": "Bearer"}`,
		"azure.com azure.net -cloudapp.azure.com", "az azure @azure terraform"},
}
