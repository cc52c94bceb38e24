package programs

import (
	"slices"
	"strings"
)

const resetsData = "empties or rebuilds the application's database"

// frameworks holds the commands by which applications reset their own database.
var frameworks = []tool{
	{names: "rails rake", previews: dryRun + " -T --tasks", disposable: inTestEnvironment, verbs: []verb{
		{"... db:drop*|db:reset*|db:purge*|db:migrate:reset|db:truncate_all|db:seed:replant", "", "", Destroys,
			resetsData},
		{"... db:schema:load*|db:structure:load", "", "", Destroys, resetsData},
		{"db:migrate version=0", "", "", Destroys, resetsData},
	}},
	{names: "manage.py django-admin django", previews: help + " --plan --fake", verbs: []verb{
		{"flush|reset_db|reset_schema", "", "", Destroys, resetsData},
		{"migrate * zero", "", "", Destroys, resetsData},
	}},
	{names: "alembic flask", previews: help + " --sql", valued: "-c --app", verbs: []verb{
		{"... downgrade base", "", "", Destroys, resetsData},
	}},
	{names: "artisan sail ace", previews: help + " --pretend", valued: "--env", disposable: inTestEnvironment,
		verbs: []verb{
			{"migrate:fresh|migrate:refresh|migrate:reset|db:wipe|migration:fresh|migration:reset", "", "", Destroys,
				resetsData},
		}},
	{names: "console symfony", previews: dryRun, valued: "--env", disposable: inTestEnvironment, verbs: []verb{
		{"... doctrine:database:drop|doctrine:schema:drop|d:d:d", "", "", Destroys, resetsData},
		{"... doctrine:fixtures:load", "", "--append", Destroys, resetsData},
	}},
	{names: "prisma", previews: help, disposable: inTestEnvironment, verbs: []verb{
		{"migrate reset", "", "", Destroys, resetsData},
		{"db push", "--force-reset --accept-data-loss", "", Destroys, resetsData},
	}, language: destructiveSQL},
	{
		names: "sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm knex " +
			"drizzle-kit",
		previews: help, valued: "--env", disposable: inTestEnvironment,
		verbs: []verb{
			{"db:drop|db:migrate:undo:all|schema:drop|schema:fresh|migration:fresh", "", "", Destroys, resetsData},
			{"migrate:rollback", "--all", "", Destroys, resetsData},
			{"push", "--force", "", Destroys, resetsData},
		},
	},
	{names: "mix", disposable: inTestEnvironment, verbs: []verb{
		{"... ecto.drop|ecto.reset|ash.reset", "", "", Destroys, resetsData},
		{"ecto.rollback", "--all", "", Destroys, resetsData},
	}},
	{names: "dotnet dotnet-ef", previews: dryRun, verbs: []verb{
		{"... database drop", "", "", Destroys, dropsDatabase},
		{"... database update 0", "", "", Destroys, resetsData},
	}},
	{names: "flyway", previews: help, verbs: []verb{{"... clean", "", "", Destroys, resetsData}}},
	{names: "liquibase mvn mvnw gradle gradlew", previews: dryRun, verbs: []verb{
		{"... drop-all|*dropall|*flywayclean|flyway:clean", "", "", Destroys, resetsData},
	}},
	{names: "supabase sqlx diesel wp dbmate", previews: dryRun, disposable: inTestEnvironment, verbs: []verb{
		{"db|database reset|drop|clean", "", "", Destroys, resetsData},
		{"drop", "", "", Destroys, dropsDatabase},
		{"site empty", "", "", Destroys, resetsData},
		{"projects delete", "", "", Destroys, deletesApp},
	}},
	// A script or target is the project's own, but these names are given to one thing only.
	{names: "npm pnpm yarn bun make just task", previews: "--help", disposable: inTestEnvironment, verbs: []verb{
		{resetScripts, "", "", Destroys, resetsData},
		{"run|run-script " + resetScripts, "", "", Destroys, resetsData},
		{"unpublish", "--force -f", "", Destroys, "takes a package off its registry for good"},
	}},
}

const resetScripts = "db:reset|db:drop|db:wipe|db-reset|db-drop|reset-db|drop-db|" +
	"prisma:reset|migrate:reset|migrate:fresh"

// inTestEnvironment reports a framework that is told to use the database of its tests.
func inTestEnvironment(command Command, words []word) bool {
	for name := range strings.FieldsSeq("RAILS_ENV MIX_ENV NODE_ENV APP_ENV") {
		if command.Getenv != nil && listed("test testing", command.Getenv(name)) ||
			slices.Contains(command.Args, name+"=test") {
			return true
		}
	}
	return hasFlag(words, "--env=test --env=testing")
}
