package grant

import "strings"

// GitHub's graph joins everything to everything: an issue has an author, who has
// repositories. So a query is in one of these scopes, and only listed fields keep it in the repository.
type scope int

const (
	// inRepository may read any value.
	inRepository scope = iota
	// outside is all that a repository's objects refer to. It may read only names.
	outside
	// inSchema describes the API itself.
	inSchema
)

// A wordSet is names with spaces around each.
type wordSet string

func (s wordSet) has(word string) bool { return strings.Contains(string(s), " "+word+" ") }

const (
	// paging leads from a list to its items.
	paging wordSet = " nodes edges node pageInfo "
	// ownObjects belong to the repository that they are reached from.
	ownObjects = paging + "issue issues issueOrPullRequest pullRequest pullRequests label labels milestone " +
		"milestones comments reviews latestReviews reviewThreads reviewRequests reactionGroups files " +
		"autoMergeRequest commits commit mergeCommit potentialMergeCommit history parents authors ref " +
		"refs defaultBranchRef baseRef target object entries statusCheckRollup contexts checkSuite " +
		"workflowRun workflow checkRunCountsByState statusContextCountsByState branchProtectionRule " +
		"compare issueTemplates pullRequestTemplates issueType issueTypes subIssuesSummary " +
		"primaryLanguage languages licenseInfo repositoryTopics topic release releases latestRelease " +
		"releaseAssets codeOfConduct contactLinks fundingLinks commentEdge subject "
	// secretValues are as good as a credential.
	secretValues wordSet = " tempCloneToken "

	// outsideObjects and outsideValues say who or what something is, and no more.
	outsideObjects = paging + "owner organization user repository defaultBranchRef requestedReviewer project " +
		"column fieldValueByName "
	outsideValues wordSet = " __typename id databaseId login name nameWithOwner slug url number title state " +
		"optionId email totalCount hasNextPage hasPreviousPage startCursor endCursor cursor description " +
		"isPrivate viewerPermission sshUrl hasIssuesEnabled hasWikiEnabled mergeCommitAllowed " +
		"rebaseMergeAllowed squashMergeAllowed "

	// creationInputs keep a new issue or pull request in its repository.
	creationInputs wordSet = " repositoryId title body labelIds assigneeIds milestoneId issueTemplate " +
		"issueTypeId baseRefName headRefName draft maintainerCanModify clientMutationId "
)

// A mutation's subject is the input that names what it changes.
type mutation struct {
	subject string
	action  action
	deed    string
}

// mutations has all that may be sent.
var mutations = map[string]mutation{
	"createIssue":       {"repositoryId", write, "a new issue"},
	"createPullRequest": {"repositoryId", write, "a new pull request"},

	"mergePullRequest":            {"pullRequestId", ask, "a merge"},
	"enablePullRequestAutoMerge":  {"pullRequestId", ask, "a merge"},
	"disablePullRequestAutoMerge": {"pullRequestId", ask, "a change to a pull request"},
	"enqueuePullRequest":          {"pullRequestId", ask, "a merge"},
	"updatePullRequestBranch":     {"pullRequestId", ask, "a merge"},
	"mergeBranch":                 {"repositoryId", ask, "a merge"},
	"createRef":                   {"repositoryId", ask, "a new branch or tag"},
	"updateRefs":                  {"repositoryId", ask, "a change to branches or tags"},
	"updateRef":                   {"refId", ask, "a change to a branch or tag"},
	"deleteRef":                   {"refId", ask, "the deletion of a branch or tag"},

	"addComment":                    {"subjectId", ask, "a comment"},
	"updateIssueComment":            {"id", ask, "a change to a comment"},
	"addPullRequestReview":          {"pullRequestId", ask, "a review"},
	"requestReviews":                {"pullRequestId", ask, "a request for reviews"},
	"requestReviewsByLogin":         {"pullRequestId", ask, "a request for reviews"},
	"updatePullRequest":             {"pullRequestId", ask, "a change to a pull request"},
	"markPullRequestReadyForReview": {"pullRequestId", ask, "a change to a pull request"},
	"convertPullRequestToDraft":     {"pullRequestId", ask, "a change to a pull request"},
	"closePullRequest":              {"pullRequestId", ask, "the closing of a pull request"},
	"reopenPullRequest":             {"pullRequestId", ask, "the reopening of a pull request"},
	"updateIssue":                   {"id", ask, "a change to an issue"},
	"closeIssue":                    {"issueId", ask, "the closing of an issue"},
	"reopenIssue":                   {"issueId", ask, "the reopening of an issue"},
	"addLabelsToLabelable":          {"labelableId", ask, "a change of labels"},
	"removeLabelsFromLabelable":     {"labelableId", ask, "a change of labels"},
	"replaceActorsForAssignable":    {"assignableId", ask, "a change of assignees"},
}
