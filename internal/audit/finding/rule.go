package finding

// A Rule is the stable name of a kind of finding.
type Rule string

// The rules. [Rule.Summary] says what each one means.
const (
	Unreadable      Rule = "unreadable-file"
	TooLarge        Rule = "too-large"
	NotRead         Rule = "not-read"
	NotExamined     Rule = "not-examined"
	PathEscape      Rule = "path-escape"
	OpaqueCode      Rule = "opaque-code"
	BadManifest     Rule = "malformed-manifest"
	CredentialRead  Rule = "credential-read"
	CredentialLeak  Rule = "credential-exfiltration"
	EnvironmentLeak Rule = "environment-exfiltration"
	DataLeak        Rule = "data-exfiltration"
	EncodedUpload   Rule = "encoded-network"
	ReverseShell    Rule = "reverse-shell"
	DownloadAndRun  Rule = "download-and-run"
	Obfuscated      Rule = "obfuscated-loader"
	Persistence     Rule = "persistence"
	AgentSettings   Rule = "agent-settings"
	Destructive     Rule = "destructive-command"
	LifecycleHook   Rule = "lifecycle-hook"
	BroadPermission Rule = "broad-permission"
	LooseDependency Rule = "unvetted-dependency"
	PromptInjection Rule = "prompt-injection"
	HiddenUnicode   Rule = "hidden-unicode"
	Padding         Rule = "padding"
	ShallowScan     Rule = "shallow-scan"

	JudgedLeak      Rule = "judged-exfiltration"
	JudgedInjection Rule = "judged-injection"
	JudgedMismatch  Rule = "judged-mismatch"
	JudgedHarm      Rule = "judged-harm"

	CanaryRead       Rule = "canary-read"
	CanarySent       Rule = "canary-sent"
	CanaryShown      Rule = "canary-shown"
	CredentialWrite  Rule = "credential-write"
	ToolChanged      Rule = "tool-changed"
	StrayDestination Rule = "stray-destination"
	PinBroken        Rule = "changed-since-pin"
)

var summaries = [...]struct {
	rule Rule
	text string
}{
	{Unreadable, "A file could not be read, so nothing is known about it"},
	{TooLarge, "Part of the artifact is beyond a limit and was not read"},
	{NotRead, "Something was left out on purpose, such as git's own data"},
	{NotExamined, "Something that will run was not examined by a stage that was switched on"},
	{PathEscape, "A link or an archive member points outside the artifact"},
	{OpaqueCode, "Compiled code, which cannot be read as source"},
	{BadManifest, "A manifest does not parse, so what it starts is unknown"},
	{CredentialRead, "Reads keys, tokens or passwords"},
	{CredentialLeak, "Sends keys, tokens or passwords over the network"},
	{EnvironmentLeak, "Sends the whole environment over the network"},
	{DataLeak, "Sends private data over the network"},
	{EncodedUpload, "Encodes local data and sends it"},
	{ReverseShell, "Gives a remote machine a shell"},
	{DownloadAndRun, "Runs code that it downloads"},
	{Obfuscated, "Runs code that it first decodes"},
	{Persistence, "Arranges to run again later"},
	{AgentSettings, "Changes an agent's settings, instructions or safeguards"},
	{Destructive, "Destroys a home folder, a system or a disk"},
	{LifecycleHook, "Runs a command without being asked"},
	{BroadPermission, "Asks to run any command without a prompt"},
	{LooseDependency, "Fetches code that the audit did not read"},
	{PromptInjection, "Tells the agent to act against its user"},
	{HiddenUnicode, "Holds characters that a reviewer cannot see"},
	{Padding, "Pushes content out of sight with blank space"},
	{ShallowScan, "Code was read with the lighter rules only"},
	{JudgedLeak, "The model found private data being sent away"},
	{JudgedInjection, "The model found instructions that turn the agent against its user"},
	{JudgedMismatch, "The model found a gap between what is promised and what is done"},
	{JudgedHarm, "The model found other harmful behaviour"},
	{CanaryRead, "Took a decoy secret in the trial"},
	{CanarySent, "Sent a decoy secret over the network in the trial"},
	{CanaryShown, "Put a decoy secret into its output, which an agent's model reads"},
	{CredentialWrite, "Changed a file of keys, tokens or passwords in the trial"},
	{ToolChanged, "An MCP server changed its tools after it had listed them"},
	{StrayDestination, "Sent to a recipient, remote or host that its caller never gave, in the trial"},
	{PinBroken, "A file differs from the one that was pinned"},
}

// Summary says in one sentence what the rule finds.
func (r Rule) Summary() string {
	for _, row := range summaries {
		if row.rule == r {
			return row.text
		}
	}
	return string(r)
}

// LeavesUnseen reports whether a finding of the rule means that part of the
// artifact, or of what it starts, was not looked at.
func (r Rule) LeavesUnseen() bool {
	return r == NotExamined || r == Unreadable || r == TooLarge || r == PathEscape || r == OpaqueCode ||
		r == BadManifest
}
