package audit

const (
	// keptReports is several rounds of --installed on a well-stocked machine.
	keptReports = 1000
	// maxStoredReport is above the report of an artifact at every limit of recon.
	maxStoredReport = 256 << 20
	// maxFollowed is more servers than anyone gives one agent. Each is a download and a trial.
	maxFollowed = 50
	// maxBaseline has room for some 50,000 acceptances.
	maxBaseline = 16 << 20
	// maxAcceptance is far above one acceptance, whose only long part is a path.
	maxAcceptance = 1 << 20
)
