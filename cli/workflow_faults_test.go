package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func TestACancelledRunStartsNoFurtherItem(t *testing.T) {
	t.Parallel()
	source := t.TempDir() + "/miniclaw.db"
	o := newOffice(t, fmt.Sprintf(`store: %q
workflows:
  many:
    steps: [{tool: add_note, args: {content: "item {{item}}"}, for_each: 1..200, parallel: 2}]`, source))
	o.says("no runs", "runs")
	// The cancellation falls between two items, so that DBOS has none to stop.
	storetest.Exec(t, source, `CREATE TRIGGER cancel AFTER INSERT ON notes WHEN NEW.id = 5 BEGIN UPDATE runs SET `+
		`status = 'cancelled'; END`)
	o.says("is cancelled", "run", "many")
	if notes := strings.Count(o.says("(?s).*", "export"), "item"); notes > 6 {
		t.Errorf("it made %d notes", notes)
	}
}

func TestARunOutlastsLostConnectionsToPostgres(t *testing.T) {
	t.Parallel()
	source := storetest.Postgres(t)
	o := newOffice(t, fmt.Sprintf(`store: %q
workflows:
  post:
    steps: [{approve: Go?}, {tool: add_note, args: {content: noted}}, {tool: send_message, args: {content: sent}}]`,
		source))
	id := o.says(`run-\w+`, "run", "post")
	// Each step's first write loses its connection, and so does the saving of the
	// send, in a way that DBOS does not retry. A sequence is not rolled back.
	storetest.Exec(t, source, `
		CREATE SEQUENCE add_note; CREATE SEQUENCE send_message;
		CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval(NEW.tool) = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER hang_up BEFORE INSERT ON audit FOR EACH ROW WHEN (NEW.via = 'workflow' AND NEW.question IS NULL)
			EXECUTE FUNCTION hang_up();
		CREATE SEQUENCE saved;
		CREATE FUNCTION vanish() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('saved') = 1 THEN RAISE SQLSTATE '57P04'; END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER vanish BEFORE INSERT ON dbos.operation_outputs FOR EACH ROW WHEN (NEW.function_name = 'step-3#1') EXECUTE FUNCTION vanish()`)
	o.says("(?s)held up.*held up.*is done", "approve", id)
	if export := o.says("(?s).*", "export"); o.sent("sent") != 1 || strings.Count(export, "noted") != 1 {
		t.Errorf("sent %q, and stored %s", o.messages, export)
	}
}

func TestARunOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	source := t.TempDir() + "/miniclaw.db"
	o := newOffice(t, fmt.Sprintf(`store: %q
workflows:
  jot:
    steps: [{approve: Go?}, {tool: add_note, args: {content: noted}}]`, source))
	id := o.says(`run-\w+`, "run", "jot")
	// The room runs out after the note is saved, and comes back before the run's end is.
	storetest.Exec(t, source, `
		CREATE TRIGGER full BEFORE INSERT ON operation_outputs WHEN EXISTS (SELECT 1 FROM notes) BEGIN SELECT RAISE(ABORT, 'disk is full'); END;
		CREATE TRIGGER still BEFORE UPDATE ON workflow_status WHEN NEW.status = 'CANCELLED' BEGIN SELECT RAISE(ABORT, 'disk is full'); END`)
	o.says("failed: .*disk is full", "approve", id)
	storetest.Exec(t, source, `DROP TRIGGER full; DROP TRIGGER still`)
	o.says("is done", "runs", "retry", id)
	if export := o.says("(?s).*", "export"); strings.Count(export, "noted") != 1 {
		t.Errorf("stored %s", export)
	}
}

func TestARunThatNobodyHasSaysSo(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "workflows: {nap: {steps: [{sleep: 50s}]}}")
	kill := o.start("run", "nap")
	run := o.awaitRun(workflow.Running)
	o.says("is running", "call", "get_run", "run_id="+run.ID)
	kill()
	o.says("has stopped(?s:.*)runs retry", "call", "get_run", "run_id="+run.ID)
	o.says("has stopped", "runs", run.ID)
}
