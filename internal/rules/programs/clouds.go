package programs

import (
	"slices"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

const (
	deletesResource = "deletes a resource in the cloud"
	deletesObjects  = "deletes stored objects in bulk"
	deletesApp      = "deletes a hosted application or its data"
)

// clouds holds the clients of the cloud providers.
var clouds = []tool{
	{
		names: "aws", previews: dryRun + " --generate-cli-skeleton", disposable: usesEmulator,
		valued: "--profile --region --output --query --endpoint-url --exclude --include",
		verbs: []verb{
			{words: "* help"}, {words: "* * help"},
			{words: "* delete-message*|delete-item|delete-object|delete-tags|delete-change-set|delete-alarms"},
			{"s3 rb", "", "", Destroys, deletesResource},
			{"s3 rm", "--recursive", "", Destroys, deletesObjects},
			{"s3 sync", "--delete", "", Destroys, deletesObjects},
			{"* delete-*|batch-delete-*|terminate-*|purge-*|deregister-image|schedule-key-deletion|close-account", "",
				"",
				Destroys, deletesResource},
			{"configure get *secret_access_key|*session_token", "", "", Reveals, printsLogin},
			{"configure export-credentials", "", "", Reveals, printsLogin},
			{"sts get-session-token|get-federation-token|assume-role*", "", "", Reveals, printsLogin},
			{"* get-login-password|get-authorization-token|get-token|get-role-credentials|create-access-key", "", "",
				Reveals, printsLogin},
			{"secretsmanager *get-secret-value", "", "", Reveals, printsSecret},
			{"ssm get-parameter*", "--with-decryption", "", Reveals, printsSecret},
		},
	},
	{names: "gcloud", previews: dryRun, valued: "--project --zone --region --format --filter --command", verbs: []verb{
		{words: "config|help|topic|components"},
		{"... delete|destroy|bulk-delete", "", "", Destroys, deletesResource},
		{"... storage rm", "-r -R --recursive", "", Destroys, deletesObjects},
		{"... storage rsync", "--delete-unmatched-destination-objects", "", Destroys, deletesObjects},
		{"... print-access-token|print-identity-token|print-refresh-token", "", "", Reveals, printsLogin},
		{"... secrets versions access", "", "", Reveals, printsSecret},
	}},
	{names: "gsutil", previews: "--help", verbs: []verb{
		{"rb", "", "", Destroys, deletesResource},
		{"rm", "-r -R", "", Destroys, deletesObjects},
		{"rsync", "-d", "-n", Destroys, deletesObjects},
	}},
	{names: "bq", previews: "--help --dry_run", language: destructiveSQL, verbs: []verb{
		{"rm|truncate", "", "", Destroys, "deletes a table or a data set"},
	}},
	{names: "az", previews: help + " --dryrun --what-if", valued: "-n --name -g --resource-group --mode -o",
		verbs: []verb{
			{words: "config|extension|find|cache"},
			{"... delete|delete-batch|purge", "", "", Destroys, deletesResource},
			{"storage remove", "--recursive", "", Destroys, deletesObjects},
			{"deployment ... create", "--mode=complete", "", Destroys,
				"deletes all that the template does not describe"},
			{"account get-access-token", "", "", Reveals, printsLogin},
			{"keyvault secret show", "", "", Reveals, printsSecret},
			{"... keys|credential list|show|reset", "", "", Reveals, printsSecret},
			{"... show-connection-string|create-for-rbac", "", "", Reveals, printsSecret},
		}},
	{names: "doctl hcloud linode-cli scw oci", previews: help, verbs: []verb{
		{words: "auth|context|config"},
		{"... delete|terminate", "", "", Destroys, deletesResource},
	}},
	{names: "rclone", previews: dryRun + " -n", verbs: []verb{
		{"purge|delete", "", "", Destroys, deletesObjects},
		{"config show|dump", "", "", Reveals, printsLogin},
	}},
}

// usesEmulator reports a command for a stand-in on this machine, such as LocalStack.
func usesEmulator(_ Command, words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool {
		return w.text == "--endpoint-url" && sensitive.HostOf(w.value).IsLocal()
	})
}

// hosting holds the clients of the services that host code and applications.
var hosting = []tool{
	{names: "gh glab", previews: "--help", valued: "-R --repo -X --method --visibility -b --body --title",
		verbs: []verb{
			{"repo|release|issue|project|gist|secret|ssh-key|gpg-key delete|remove", "", "", Destroys,
				"deletes for good"},
			{"api", "-X=delete --method=delete", "", Destroys, "deletes for good"},
			{"repo edit", "--visibility=public", "", Destroys, "publishes a repository, which cannot be taken back"},
			{"repo sync", "--force", "", Destroys, "overwrites a branch's history"},
			{"auth token|git-credential", "", "", Reveals, printsLogin},
			{"auth status", "-t --show-token", "", Reveals, printsLogin},
			{"config get oauth_token|token", "", "", Reveals, printsLogin},
		}},
	{names: "heroku", previews: help, valued: "-a --app -c --command", verbs: []verb{
		{"destroy|*:destroy|pg:reset|pg:backups:delete", "", "", Destroys, deletesApp},
		{"auth:token|authorizations:create|pg:credentials:url", "", "", Reveals, printsLogin},
	}},
	{names: "fly flyctl", previews: help, valued: "-a --app", verbs: []verb{
		{"destroy", "", "", Destroys, deletesApp},
		{"app|apps|vol|volume|volumes|postgres|mpg|redis destroy|delete", "", "", Destroys, deletesApp},
		{"auth token", "", "", Reveals, printsLogin},
	}},
	{names: "firebase firebase-tools", previews: help, verbs: []verb{
		{"firestore:delete", "-r --recursive --all-collections", "", Destroys, deletesApp},
		{"database:remove|firestore:databases:delete|hosting:sites:delete", "", "", Destroys, deletesApp},
		{"functions:secrets:access", "", "", Reveals, printsSecret},
	}},
	{names: "vercel netlify railway", previews: help, verbs: []verb{
		{"remove|rm|delete|sites:delete", "", "", Destroys, deletesApp},
		{"project|projects|volume|environment remove|rm|delete", "", "", Destroys, deletesApp},
	}},
	{names: "wrangler turso pscale neonctl", previews: dryRun, language: destructiveSQL, disposable: isLocal,
		verbs: []verb{
			{"delete", "", "", Destroys, deletesApp},
			{"d1|db|database|databases|projects delete|destroy", "", "", Destroys, deletesApp},
			{"r2|kv bucket|namespace delete", "", "", Destroys, deletesApp},
		}},
}

func isLocal(_ Command, words []word) bool { return hasFlag(words, "--local") }
