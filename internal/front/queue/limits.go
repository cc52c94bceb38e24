package queue

import "time"

const (
	// maxPayloadBytes and maxPayloadFiles bound what travels with one job. They
	// leave room for the largest inputs of exec, and for a project with its
	// dependencies.
	maxPayloadBytes = 1 << 30
	maxPayloadFiles = 200_000

	// maxPartBytes bounds the parts of a payload that a worker holds in memory.
	maxPartBytes = 520 << 20

	// maxOutputBytes fits the report on the largest artifact that audit reads.
	maxOutputBytes = 128 << 20

	// maxInlineBytes may travel in a message, and so skip the object store.
	maxInlineBytes = 64 << 10

	// maxBacklog jobs may wait; the next is refused.
	maxBacklog = 100_000

	// maxSlots bounds the jobs that one worker, and that all of them, run at once.
	maxSlots      = 256
	maxTotalSlots = 20_000

	// maxAttempts stops a job that kills its workers from killing them all.
	maxAttempts = 5

	// lease is how long a silent worker keeps a job. It speaks up three times in one.
	lease = 15 * time.Second

	// lifetime is how long NATS keeps a job, a result or an object.
	lifetime = 24 * time.Hour

	// One request gets requestTimeout, and a second more for each minBytesPerSecond
	// that it moves. It is repeated until the cluster has been away for patience,
	// which outlasts several elections.
	requestTimeout    = 5 * time.Second
	minBytesPerSecond = 1 << 20
	patience          = 2 * time.Minute
	retryPause        = 250 * time.Millisecond

	// pollPause is how soon a result is found whose announcement was lost.
	pollPause = 2 * time.Second
)
