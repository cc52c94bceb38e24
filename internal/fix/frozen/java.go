package frozen

import (
	"io/fs"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/fix/suite"
)

// Both tools fetch their test runner only as they start it, so it is started on no test.

func mavenSteps(project fs.FS) []installation {
	if _, err := fs.Stat(project, "pom.xml"); err != nil {
		return nil
	}
	return []installation{{once: true, argv: []string{
		"mvn", "--batch-mode", "--quiet", "test", "-Dtest=*#noSuchTest",
		"-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false", "-Dmaven.test.failure.ignore=true",
	}}}
}

const gradleNoTests = `allprojects {
    tasks.withType(Test).configureEach {
        filter { includeTestsMatching 'NoSuchTest'; failOnNoMatchingTests = false }
    }
}
`

func gradleSteps(project fs.FS) []installation {
	atRoot, _ := fs.Glob(project, "*.gradle*") // the pattern is valid
	if len(atRoot) == 0 || mavenSteps(project) != nil {
		return nil
	}
	const script = "/tmp/no-tests.gradle"
	return []installation{{
		once:  true,
		argv:  []string{suite.Gradle(project), "--no-daemon", "--quiet", "--init-script", script, "test"},
		files: []sandbox.File{{Path: script, Mode: 0o644, Data: []byte(gradleNoTests)}},
	}}
}
