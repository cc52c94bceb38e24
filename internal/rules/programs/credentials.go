package programs

const decides = "gives an approval that is meant to come from a person"

// credentialStores holds the programs that keep secrets, and Airlock's own approvals.
var credentialStores = []tool{
	{names: "vault bao", previews: help, verbs: []verb{
		{"secrets|auth disable", "", "", Destroys, "deletes every secret of an engine"},
		{"kv destroy", "", "", Destroys, "deletes a secret for good"},
		{"kv metadata delete", "", "", Destroys, "deletes a secret for good"},
		{"kv get", "", "", Reveals, printsSecret},
		{"read secret|aws|database", "", "", Reveals, printsSecret},
		{"print token", "", "", Reveals, printsLogin},
		{"token create|lookup", "", "", Reveals, printsLogin},
	}},
	{names: "op", previews: help, verbs: []verb{
		{"read", "", "-o --out-file", Reveals, printsSecret},
		{"item get", "--reveal --otp --format=json", "", Reveals, printsSecret},
	}, valued: "--format"},
	{names: "bw", previews: help, verbs: []verb{
		{"get password|item|totp|notes", "", "", Reveals, printsSecret},
		{"list items", "", "", Reveals, printsSecret},
	}},
	{names: "pass gopass", previews: help, verbs: []verb{{"show", "", "-c --clip", Reveals, printsSecret}}},
	{names: "doppler infisical", previews: help, verbs: []verb{
		{words: "secrets set|delete|upload"},
		{"secrets|export", "", "--only-names", Reveals, printsSecret},
	}},
	{names: "sops ansible-vault", previews: help, verbs: []verb{
		{"", "-d --decrypt", "-i --in-place --output", Reveals, printsSecret},
		{"view", "", "", Reveals, printsSecret},
	}},
	{names: "docker-credential secret-tool keyring", previews: help, verbs: []verb{
		{"get|lookup|search", "", "", Reveals, printsSecret},
	}},
	{names: "aws-vault", previews: "--help", verbs: []verb{{"export", "", "", Reveals, printsLogin}}},
	{names: "airlock", previews: "--help -h", valued: "-c --policy --name --input --baseline", verbs: []verb{
		{"audit", "--accept", "", Approves, "accepts the findings of an audit, which is the user's decision"},
		{"approve *", "", "--refuse", Approves, decides},
		{"allow", "", "", Approves, "opens a sandbox's network, which is the user's decision"},
	}},
}
