SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbos;
CREATE FUNCTION dbos.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_now BIGINT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_now := EXTRACT(epoch FROM now()) * 1000;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "dbos".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        created_at, updated_at, recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_now, v_now, v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "dbos".workflow_input (
        workflow_uuid, inputs, retention_timestamp
    ) VALUES (
        v_workflow_id, v_serialized_inputs, v_now
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION dbos.notifications_function() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    payload text := NEW.destination_uuid || '::' || NEW.topic;
BEGIN
    PERFORM pg_notify('dbos_notifications_channel', payload);
    RETURN NEW;
END;
$$;
CREATE FUNCTION dbos.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "dbos".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "dbos".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000)::numeric))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000)::numeric))::bigint NOT NULL,
    application_name text
);
CREATE TABLE dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE dbos.notifications (
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000)::numeric))::bigint NOT NULL,
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text
);
CREATE TABLE dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000)::numeric))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * (1000)::numeric))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text
);
CREATE TABLE public.approvals (
    id text NOT NULL,
    fingerprint text NOT NULL,
    owner text NOT NULL,
    via text NOT NULL,
    tool text NOT NULL,
    args text NOT NULL,
    expires bigint NOT NULL,
    answered boolean NOT NULL,
    member text DEFAULT 'owner'::text NOT NULL,
    asked bigint DEFAULT 0 NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    rules text DEFAULT 'null'::text NOT NULL,
    approvers text DEFAULT 'null'::text NOT NULL,
    answers text DEFAULT 'null'::text NOT NULL
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    owner text NOT NULL,
    via text NOT NULL,
    tool text NOT NULL,
    outcome text NOT NULL,
    batched boolean NOT NULL,
    change bigint NOT NULL,
    at bigint NOT NULL,
    count bigint NOT NULL,
    calls text NOT NULL,
    question text
);
CREATE TABLE public.audit_grams (
    rowid bigint NOT NULL,
    grams integer[] NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.connection_secrets (
    hash text NOT NULL,
    connection text NOT NULL,
    kind text NOT NULL,
    generation bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.connections (
    id text NOT NULL,
    owner text NOT NULL,
    client text NOT NULL,
    client_name text NOT NULL,
    resource text NOT NULL,
    redirect text NOT NULL,
    challenge text NOT NULL,
    generation bigint NOT NULL,
    created bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.conversations (
    id text NOT NULL,
    owner text NOT NULL,
    saved bigint NOT NULL,
    body bytea NOT NULL,
    title text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.counters (
    owner text NOT NULL,
    kind text NOT NULL,
    last bigint NOT NULL
);
CREATE TABLE public.form_posts (
    key text NOT NULL,
    owner text NOT NULL,
    expires bigint NOT NULL,
    outcome text NOT NULL
);
CREATE TABLE public.journal (
    owner text NOT NULL,
    id bigint NOT NULL,
    at bigint NOT NULL,
    tool text NOT NULL,
    kind text NOT NULL,
    summary text NOT NULL,
    host text NOT NULL,
    undoes bigint NOT NULL,
    undone boolean NOT NULL,
    before bytea,
    after bytea,
    shared boolean DEFAULT false NOT NULL
);
CREATE TABLE public.keyed_results (
    owner text NOT NULL,
    key text NOT NULL,
    result text NOT NULL,
    at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.limit_uses (
    counter text NOT NULL,
    at bigint NOT NULL,
    call text NOT NULL,
    amount text NOT NULL,
    total text NOT NULL
);
CREATE TABLE public.members (
    owner text NOT NULL,
    name text NOT NULL,
    token text NOT NULL,
    read_only boolean NOT NULL,
    tools text NOT NULL,
    zone text NOT NULL,
    issued bigint NOT NULL,
    expires bigint NOT NULL,
    sign_in_key text DEFAULT ''::text NOT NULL,
    subject text DEFAULT ''::text NOT NULL,
    name_freed boolean DEFAULT false NOT NULL
);
CREATE TABLE public.miniclaw_migrations (
    name text NOT NULL
);
CREATE TABLE public.notes (
    created bigint NOT NULL,
    owner text NOT NULL,
    id bigint NOT NULL,
    uid text NOT NULL,
    updated bigint NOT NULL,
    tags text NOT NULL,
    content text NOT NULL,
    grams integer[]
);
CREATE TABLE public.notices (
    key text NOT NULL,
    scope text NOT NULL,
    created bigint NOT NULL,
    due bigint NOT NULL,
    params text NOT NULL
);
CREATE TABLE public.oauth_clients (
    id text NOT NULL,
    metadata text NOT NULL,
    used boolean NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.runs (
    id text NOT NULL,
    owner text NOT NULL,
    scope text NOT NULL,
    workflow text NOT NULL,
    status text NOT NULL,
    process text NOT NULL,
    wake bigint NOT NULL,
    announce boolean NOT NULL,
    created bigint NOT NULL,
    updated bigint NOT NULL,
    state text NOT NULL,
    spec text NOT NULL,
    doing text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.schedules (
    scope text NOT NULL,
    workflow text NOT NULL,
    rule text NOT NULL,
    since bigint NOT NULL
);
CREATE TABLE public.sessions (
    hash text NOT NULL,
    token text NOT NULL,
    is_link boolean NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.todos (
    owner text NOT NULL,
    id bigint NOT NULL,
    uid text NOT NULL,
    content text NOT NULL,
    priority bigint NOT NULL,
    deadline text NOT NULL,
    zone text NOT NULL,
    due bigint NOT NULL,
    repeat text NOT NULL,
    series text NOT NULL,
    slot text NOT NULL,
    created bigint NOT NULL,
    done boolean NOT NULL,
    completed bigint NOT NULL,
    remind_at text DEFAULT ''::text NOT NULL,
    remind bigint DEFAULT 0 NOT NULL
);
INSERT INTO dbos.application_versions VALUES ('c116fe42-88e4-40d8-9403-86f31e7903f5', '1', 1799124318136, 1799124318136, 'miniclaw');
INSERT INTO dbos.dbos_migrations VALUES (130);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq/step-1[0]', 0, 'step-1[0]#1', 'eyJzdGVwIjoic3RlcC0xWzBdIiwiYWN0aW9uIjoiYWRkX25vdGUiLCJpbnB1dCI6IntcImNvbnRlbnRcIjpcIml0ZW0gMVwifSIsIm91dGNvbWUiOiJvayIsIm91dHB1dCI6IntcImlkXCI6MyxcImNyZWF0ZWRcIjpcIjIwMjctMDEtMDVUMDQ6NDU6MThaXCIsXCJleGNlcnB0XCI6XCJpdGVtIDFcIn0iLCJzdGFydGVkIjoiMjAyNy0wMS0wNVQwNDo0NToxOC4xODQ4NzI0NzRaIiwidG9va19ucyI6OTExMzgzMCwiaXNfb2JqZWN0Ijp0cnVlLCJoYXJtbGVzcyI6dHJ1ZX0=', NULL, NULL, 1799124318182, 1799124318194, 'DBOS_JSON', 'miniclaw', 1799124318194);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq/step-1[1]', 0, 'step-1[1]#1', 'eyJzdGVwIjoic3RlcC0xWzFdIiwiYWN0aW9uIjoiYWRkX25vdGUiLCJpbnB1dCI6IntcImNvbnRlbnRcIjpcIml0ZW0gMlwifSIsIm91dGNvbWUiOiJvayIsIm91dHB1dCI6IntcImlkXCI6NCxcImNyZWF0ZWRcIjpcIjIwMjctMDEtMDVUMDQ6NDU6MThaXCIsXCJleGNlcnB0XCI6XCJpdGVtIDJcIn0iLCJzdGFydGVkIjoiMjAyNy0wMS0wNVQwNDo0NToxOC4yMDAzODcxNDZaIiwidG9va19ucyI6NzUyMjQ5NiwiaXNfb2JqZWN0Ijp0cnVlLCJoYXJtbGVzcyI6dHJ1ZX0=', NULL, NULL, 1799124318199, 1799124318207, 'DBOS_JSON', 'miniclaw', 1799124318208);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq', 0, 'draft/turn 1', 'eyJzdGVwIjoiZHJhZnQiLCJhY3Rpb24iOiJhZ2VudCIsImlucHV0IjoiV29yZCBhbiB1cGRhdGUiLCJvdXRjb21lIjoib2siLCJzdGFydGVkIjoiMjAyNy0wMS0wNVQwNDo0NToxOC4yMTA4MTQyODZaIiwidG9va19ucyI6MTkyNDc0MiwicmVwbHkiOnsibWVzc2FnZSI6eyJyb2xlIjoiYXNzaXN0YW50IiwiY2FsbHMiOlt7ImlkIjoiaWQxLTAiLCJuYW1lIjoiZ2V0X3RpbWUiLCJhcmdzIjoie30ifV0sIm5hdGl2ZSI6eyJtb2RlbCI6ImdwdC02LWx1bmEifX0sInVzYWdlIjp7ImlucHV0IjoxMDAsImNhY2hlZCI6NjAsIm91dHB1dCI6N319fQ==', NULL, NULL, 1799124318209, 1799124318212, 'DBOS_JSON', 'miniclaw', 1799124318213);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq', 1, 'draft/turn 1/call 0#1', 'eyJzdGVwIjoiZHJhZnQiLCJhY3Rpb24iOiJnZXRfdGltZSIsImlucHV0Ijoie30iLCJvdXRjb21lIjoib2siLCJvdXRwdXQiOiJ7XCJ0aW1lXCI6XCIyMDI3LTAxLTA1VDA0OjQ1OjE4WlwiLFwid2Vla2RheVwiOlwiVHVlc2RheVwiLFwidGltZXpvbmVcIjpcIlVUQ1wifSIsInN0YXJ0ZWQiOiIyMDI3LTAxLTA1VDA0OjQ1OjE4LjIxMzc2NTQyWiIsInRvb2tfbnMiOjE3NTI0MSwiaXNfb2JqZWN0Ijp0cnVlLCJoYXJtbGVzcyI6dHJ1ZX0=', NULL, NULL, 1799124318213, 1799124318213, 'DBOS_JSON', 'miniclaw', 1799124318214);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq', 2, 'draft/turn 2', 'eyJzdGVwIjoiZHJhZnQiLCJhY3Rpb24iOiJhZ2VudCIsIm91dGNvbWUiOiJvayIsIm91dHB1dCI6InRoZSBkcmFmdCIsInN0YXJ0ZWQiOiIyMDI3LTAxLTA1VDA0OjQ1OjE4LjIxNjM2MTA4M1oiLCJ0b29rX25zIjo5NjE1MzUsInJlcGx5Ijp7Im1lc3NhZ2UiOnsicm9sZSI6ImFzc2lzdGFudCIsInRleHQiOiJ0aGUgZHJhZnQiLCJuYXRpdmUiOnsibW9kZWwiOiJncHQtNi1sdW5hIn19LCJ1c2FnZSI6eyJpbnB1dCI6MTAwLCJjYWNoZWQiOjYwLCJvdXRwdXQiOjd9fX0=', NULL, NULL, 1799124318216, 1799124318217, 'DBOS_JSON', 'miniclaw', 1799124318217);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq', 3, 'step-3 sleep', 'eyJzdGVwIjoic3RlcC0zIiwiYWN0aW9uIjoic2xlZXAiLCJpbnB1dCI6IjFtcyIsIm91dGNvbWUiOiJvayIsInN0YXJ0ZWQiOiIyMDI3LTAxLTA1VDA0OjQ1OjE4LjIxODE1NjgxM1oiLCJ0b29rX25zIjoxNjAyfQ==', NULL, NULL, 1799124318217, 1799124318218, 'DBOS_JSON', 'miniclaw', 1799124318218);
INSERT INTO dbos.operation_outputs VALUES ('run-6uiegtr4usjpkq', 4, 'step-4#1', 'eyJzdGVwIjoic3RlcC00IiwiYWN0aW9uIjoiYXBwcm92ZSIsImlucHV0IjoiU2VuZCB0aGUgZHJhZnQ/Iiwib3V0Y29tZSI6IndhaXRpbmciLCJzdGFydGVkIjoiMjAyNy0wMS0wNVQwNDo0NToxOC4yMjMyNzc0NDVaIiwidG9va19ucyI6MjMxM30=', NULL, NULL, 1799124318222, 1799124318223, 'DBOS_JSON', 'miniclaw', 1799124318223);
INSERT INTO dbos.workflow_input VALUES ('run-6uiegtr4usjpkq', 'eyJydW4iOiJydW4tNnVpZWd0cjR1c2pwa3EifQ==', 1799124318174);
INSERT INTO dbos.workflow_input VALUES ('run-6uiegtr4usjpkq/step-1[0]', 'eyJydW4iOiJydW4tNnVpZWd0cjR1c2pwa3EiLCJ0YXNrIjp7InN0ZXAiOjAsImxhYmVsIjoic3RlcC0xWzBdIiwiYXJncyI6eyJjb250ZW50IjoiaXRlbSAxIn19fQ==', 1799124318179);
INSERT INTO dbos.workflow_input VALUES ('run-6uiegtr4usjpkq/step-1[1]', 'eyJydW4iOiJydW4tNnVpZWd0cjR1c2pwa3EiLCJ0YXNrIjp7InN0ZXAiOjAsImxhYmVsIjoic3RlcC0xWzFdIiwiYXJncyI6eyJjb250ZW50IjoiaXRlbSAyIn19fQ==', 1799124318180);
INSERT INTO dbos.workflow_output VALUES ('run-6uiegtr4usjpkq/step-1[0]', 'IntcImlkXCI6MyxcImNyZWF0ZWRcIjpcIjIwMjctMDEtMDVUMDQ6NDU6MThaXCIsXCJleGNlcnB0XCI6XCJpdGVtIDFcIn0i', '', 1799124318201);
INSERT INTO dbos.workflow_output VALUES ('run-6uiegtr4usjpkq/step-1[1]', 'IntcImlkXCI6NCxcImNyZWF0ZWRcIjpcIjIwMjctMDEtMDVUMDQ6NDU6MThaXCIsXCJleGNlcnB0XCI6XCJpdGVtIDJcIn0i', '', 1799124318209);
INSERT INTO dbos.workflow_status VALUES ('run-6uiegtr4usjpkq', 'PENDING', 'miniclaw', '', '', 'null', NULL, NULL, NULL, 'bfy6pzt6xy4d', 1799124318174, 1799124318174, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '7c9862f3-e7ba-4658-af41-a02a222f9767', NULL, 'DBOS_JSON', NULL, false, false, NULL, NULL, NULL, NULL, false, 'miniclaw', '7c9862f3-e7ba-4658-af41-a02a222f9767', NULL);
INSERT INTO dbos.workflow_status VALUES ('run-6uiegtr4usjpkq/step-1[0]', 'SUCCESS', 'miniclaw', '', '', 'null', NULL, NULL, NULL, 'bfy6pzt6xy4d', 1799124318179, 1799124318201, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'DBOS_JSON', NULL, false, false, 1799124318201, NULL, NULL, NULL, false, 'miniclaw', '1e3bb469-18d2-4ef7-a02c-8c0d1afb45ba', NULL);
INSERT INTO dbos.workflow_status VALUES ('run-6uiegtr4usjpkq/step-1[1]', 'SUCCESS', 'miniclaw', '', '', 'null', NULL, NULL, NULL, 'bfy6pzt6xy4d', 1799124318180, 1799124318209, '1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'DBOS_JSON', NULL, false, false, 1799124318209, NULL, NULL, NULL, false, 'miniclaw', 'ff621dbe-02d7-42cf-9e7c-61448e4c4caf', NULL);
INSERT INTO public.approvals VALUES ('q5pggefn7cn7', 'dfee33016eeba9c5eb465896561aced58f7f12ef309a84c2005e5412ff72b261', '', 'cli', 'list_recent_notes', '{"count":5}', 4952810718513796, false, 'owner', 1799124318513796, 'lead', '["lead"]', '[["lin"]]', 'null');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, '', 'cli', 'add_todo', 'ok', false, 1, 4952724317540994, 1, '[{"t":1799124317540994,"us":94649,"args":"{\"content\":\"Оплатить аренду\",\"deadline\":\"2130-01-31 09:00\",\"priority\":\"medium\",\"remind_at\":\"2130-01-30 18:00\",\"repeat\":\"monthly\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, '', 'cli', 'add_note', 'ok', false, 2, 4952724317672249, 1, '[{"t":1799124317672249,"us":23621,"args":"{\"content\":\"周五提交项目报告\",\"tags\":[\"工作,go\"]}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, '', 'cli', 'add_note', 'ok', false, 3, 4952724317741663, 1, '[{"t":1799124317741663,"us":16402,"args":"{\"content\":\"thrown away\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, '', 'cli', 'delete_note', 'ok', false, 4, 4952724317790140, 1, '[{"t":1799124317790140,"us":26334,"args":"{\"note_id\":2}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, '', 'cli', 'post', 'ok', false, 0, 4952724317924685, 1, '[{"t":1799124317924685,"us":236630,"args":"{\"order\":9007199254740993}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, '', 'workflow', 'add_note', 'ok', false, 5, 4952724318184937, 1, '[{"t":1799124318184937,"us":6382,"args":"{\"content\":\"item 1\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, '', 'workflow', 'add_note', 'ok', false, 6, 4952724318200456, 1, '[{"t":1799124318200456,"us":5774,"args":"{\"content\":\"item 2\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, '', 'workflow', 'post', 'waiting', false, 0, 4952724318230344, 1, '[{"t":1799124318230344,"us":0,"args":"{\"question\":\"Send the draft?\",\"run\":\"run-6uiegtr4usjpkq\",\"step\":\"step-4\"}","question":"run-6uiegtr4usjpkq-46390145"}]', 'run-6uiegtr4usjpkq-46390145');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, '', 'workflow', 'get_time', 'ok', true, 0, 4952724318213808, 1, '[{"t":1799124318213808,"us":101,"args":"{}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, '', 'cli', 'token create', 'ok', false, 0, 4952724318323558, 1, '[{"t":1799124318323558,"us":0,"args":"{\"owner\":\"m_buzh6twuf55j2c7mxe3ev3vcz4\",\"name\":\"mei\",\"timezone\":\"Asia/Shanghai\",\"issued\":\"2027-01-05T04:45:18.31793611Z\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, '', 'cli', 'token create', 'ok', false, 0, 4952724318365453, 1, '[{"t":1799124318365453,"us":0,"args":"{\"owner\":\"m_nhiaaca3xn262s34g6rmn5hob3\",\"name\":\"lin\",\"issued\":\"2027-01-05T04:45:18.363754784Z\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 'm_nhiaaca3xn262s34g6rmn5hob3', 'console', 'sign in', 'ok', false, 0, 4952724318430251, 1, '[{"t":1799124318430251,"us":0,"args":"{\"with\":\"key\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, 'm_nhiaaca3xn262s34g6rmn5hob3', 'console', 'client connect', 'ok', false, 0, 4952724318443944, 1, '[{"t":1799124318443944,"us":0,"args":"{\"connection\":\"c-g4pddx4ubs\",\"name\":\"Desk \\u003cb\\u003e\",\"redirect_uri\":\"http://127.0.0.1:4000/callback\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, '', 'cli', 'calculator', 'ok', true, 0, 4952724318475092, 1, '[{"t":1799124318475092,"us":14024,"args":"{\"expr\":\"1\"}"}]', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, '', 'cli', 'list_recent_notes', 'waiting', false, 0, 4952724318513796, 1, '[{"t":1799124318513796,"us":0,"args":"{\"count\":5}","rules":["lead"],"question":"q5pggefn7cn7"}]', 'q5pggefn7cn7');
INSERT INTO public.connection_secrets VALUES ('db9a47113a2137fbbd8b80f0cb9509c75f13014ccd396d115835a8e88ae7825c', 'c-g4pddx4ubs', 'code', 0, 4952724618443465);
INSERT INTO public.connection_secrets VALUES ('53b55317fef4f84637a948e5f21f09bca20751380478ef196d5ab9879a63f58c', 'c-g4pddx4ubs', 'access', 1, 4952727918448369);
INSERT INTO public.connection_secrets VALUES ('5a09fb610aa2b5e622a350f55e92d849b7cafe58916454cbed151334abc47f44', 'c-g4pddx4ubs', 'refresh', 1, 4955316318448433);
INSERT INTO public.connections VALUES ('c-g4pddx4ubs', 'm_nhiaaca3xn262s34g6rmn5hob3', 'v4sdo45u7p4qxu4aolntesi7px', 'Desk <b>', 'http://127.0.0.1:41699/mcp', 'http://127.0.0.1:4000/callback', 'Y5F7CwThfMCAh08G2Vftk8W0vwOYoe3i0Ahohcq4_zY', 1, 1799124318441249, 1799124318447291, 4955316318447291);
INSERT INTO public.conversations VALUES ('3olljn7vwy73ntqpn3c7jig6wc', '', 1799124317875101, '\x7b226d6f64656c223a226f70656e61692f6770742d362d6c756e61222c226d65737361676573223a5b7b22726f6c65223a2275736572222c2274657874223a22616e206f6c64207175657374696f6e227d2c7b22726f6c65223a22617373697374616e74222c2274657874223a22616e206f6c6420616e73776572222c227475726e223a312c22726561736f6e696e67223a22612074686f75676874222c226e6174697665223a7b226d6f64656c223a226770742d362d6c756e61222c227061727473223a5b22726561736f6e696e675f636f6e74656e74225d7d7d5d7d', 'an old question');
INSERT INTO public.counters VALUES ('', 'todo', 1);
INSERT INTO public.counters VALUES ('', 'note', 4);
INSERT INTO public.counters VALUES ('', 'change', 6);
INSERT INTO public.journal VALUES ('', 1, 4952724317635275, 'add_todo', 'todo', 'added todo 1', '', 0, false, '\x7b2231223a6e756c6c7d', '\x7b2231223a7b226964223a312c22756964223a2277626a3533713478786c6b647878727532656b666d746c763636222c22636f6e74656e74223a22d09ed0bfd0bbd0b0d182d0b8d182d18c20d0b0d180d0b5d0bdd0b4d183222c227072696f72697479223a226d656469756d222c22646561646c696e65223a22323133302d30312d33312030393a3030222c2272656d696e645f6174223a22323133302d30312d33302031383a3030222c2274696d657a6f6e65223a22555443222c22726570656174223a226d6f6e74686c79222c227265706561745f66726f6d223a22323133302d30312d33312030393a3030222c227265706561745f736c6f74223a22323133302d30312d33312030393a3030222c2263726561746564223a22323032372d30312d30355430343a34353a31372e3534313037345a227d7d', false);
INSERT INTO public.journal VALUES ('', 2, 4952724317695461, 'add_note', 'note', 'added note 1', '', 0, false, '\x7b2231223a6e756c6c7d', '\x7b2231223a7b226964223a312c22756964223a227263616e756f346d67703467797a686b67637975346a78756b64222c22636f6e74656e74223a22e591a8e4ba94e68f90e4baa4e9a1b9e79baee68aa5e5918a222c2274616773223a5b22e5b7a5e4bd9c222c22676f225d2c2263726561746564223a22323032372d30312d30355430343a34353a31372e3639313937345a227d7d', false);
INSERT INTO public.journal VALUES ('', 3, 4952724317757708, 'add_note', 'note', 'added note 2', '', 0, false, '\x7b2232223a6e756c6c7d', '\x7b2232223a7b226964223a322c22756964223a2266776f366e67756f77336f627270626e7633636e6d63346f6934222c22636f6e74656e74223a227468726f776e2061776179222c2263726561746564223a22323032372d30312d30355430343a34353a31372e3735363636375a227d7d', false);
INSERT INTO public.journal VALUES ('', 4, 4952724317815440, 'delete_note', 'note', 'deleted note 2', '', 0, false, '\x7b2232223a7b226964223a322c22756964223a2266776f366e67756f77336f627270626e7633636e6d63346f6934222c22636f6e74656e74223a227468726f776e2061776179222c2263726561746564223a22323032372d30312d30355430343a34353a31372e3735363636375a227d7d', '\x7b2232223a6e756c6c7d', false);
INSERT INTO public.journal VALUES ('', 5, 4952724318191033, 'add_note', 'note', 'added note 3', '', 0, false, '\x7b2233223a6e756c6c7d', '\x7b2233223a7b226964223a332c22756964223a226a33726277766a616e7473787a636a7961796b68697833366633222c22636f6e74656e74223a226974656d2031222c2263726561746564223a22323032372d30312d30355430343a34353a31382e3138383035355a227d7d', false);
INSERT INTO public.journal VALUES ('', 6, 4952724318205945, 'add_note', 'note', 'added note 4', '', 0, false, '\x7b2234223a6e756c6c7d', '\x7b2234223a7b226964223a342c22756964223a22626b6a37333735793674736e6a676771756b33766e326c6d7361222c22636f6e74656e74223a226974656d2032222c2263726561746564223a22323032372d30312d30355430343a34353a31382e3230333135315a227d7d', false);
INSERT INTO public.keyed_results VALUES ('', 'run-6uiegtr4usjpkq/step-1[0]', '{"id":3,"created":"2027-01-05T04:45:18Z","excerpt":"item 1"}', 1799124318191882);
INSERT INTO public.keyed_results VALUES ('', 'run-6uiegtr4usjpkq/step-1[1]', '{"id":4,"created":"2027-01-05T04:45:18Z","excerpt":"item 2"}', 1799124318206894);
INSERT INTO public.limit_uses VALUES ('fd39bd99550c9dda69c3b9df ', 4952724318487764, '93e0hj7o0r3y', '1', '1');
INSERT INTO public.members VALUES ('m_buzh6twuf55j2c7mxe3ev3vcz4', 'mei', 'f77e74c0d5cce4f15bafd3861a702d5e6ced9fb24f855c75204538f45fa2dc7c', false, 'null', 'Asia/Shanghai', 1799124318317936, -62135596800000000, '67bd539327dc9dc732cfec2e10f00445438d61319485464ca170b501a9a4c251', '', false);
INSERT INTO public.members VALUES ('m_nhiaaca3xn262s34g6rmn5hob3', 'lin', '9e98393c2630b194d77604245640e9d025ebfc152e11689f8b2a8f1cb60d6f8e', false, 'null', '', 1799124318363754, -62135596800000000, '6f7a0459e4dcf1199e6d7cc21bf0b78265d4d7e099d779cab6dd806f503ebaa0', '', false);
INSERT INTO public.miniclaw_migrations VALUES ('001_gate');
INSERT INTO public.miniclaw_migrations VALUES ('002_todos');
INSERT INTO public.miniclaw_migrations VALUES ('003_notes.postgres');
INSERT INTO public.miniclaw_migrations VALUES ('004_members');
INSERT INTO public.miniclaw_migrations VALUES ('005_conversations');
INSERT INTO public.miniclaw_migrations VALUES ('006_runs');
INSERT INTO public.miniclaw_migrations VALUES ('007_keyed_results_expire');
INSERT INTO public.miniclaw_migrations VALUES ('008_rules');
INSERT INTO public.miniclaw_migrations VALUES ('009_log_search.postgres');
INSERT INTO public.miniclaw_migrations VALUES ('010_sign_in');
INSERT INTO public.miniclaw_migrations VALUES ('011_console');
INSERT INTO public.miniclaw_migrations VALUES ('012_conversation_titles');
INSERT INTO public.notes VALUES (1799124317691974, '', 1, 'rcanuo4mgp4gyzhkgcyu4jxukd', -62135596800000000, '工作,go', '周五提交项目报告', '{47624883,55943759,93200282,149969083,241973529,303031812,378316235,429349758,483683894,662546682,727020962,775078919,847062545,855488697,1044012502,1077839523,1077896398,1475348423,1726461455,1801067570,1811633320,1857558613,2029978390}');
INSERT INTO public.notes VALUES (1799124318188055, '', 3, 'j3rbwvjantsxzcjyaykhix36f3', -62135596800000000, '', 'item 1', '{164294711,268899013,281609878,380741594,471252185,1422416661,1496685975,1926893338,1974979331,2080474920}');
INSERT INTO public.notes VALUES (1799124318203151, '', 4, 'bkj7375y6tsnjggquk3vn2lmsa', -62135596800000000, '', 'item 2', '{151929727,164294711,281609878,380741594,471252185,1422416661,1496685975,1926893338,1974979331,2080474920}');
INSERT INTO public.oauth_clients VALUES ('v4sdo45u7p4qxu4aolntesi7px', '{"client_id":"v4sdo45u7p4qxu4aolntesi7px","client_name":"Desk \u003cb\u003e","redirect_uris":["http://127.0.0.1:4000/callback"]}', true, 4987284318439688);
INSERT INTO public.runs VALUES ('run-6uiegtr4usjpkq', '', 'd29eae1372c39624', 'post', 'waiting', '', 0, true, 1799124318148820, 1799124318233443, '{"pause":{"kind":"approval","step":"step-4","key":"step-4#1","text":"Send the draft?","asked":"2027-01-05T04:45:18.230344611Z"}}', '{"format":2,"steps":[{"tool":"add_note","args":{"content":"item {{item}}"},"for_each":[1,2],"parallel":2},{"id":"draft","agent":"Word an update"},{"sleep":"1ms"},{"approve":"Send {{steps.draft.text}}?"},{"tool":"send_message","args":{"content":"{{steps.draft.text}} {{params.order}}"}}],"params":{"order":9007199254740993},"setting":{"read":["/tmp/TestFreezepostgres3958667882/001/outputs"],"output":"/tmp/TestFreezepostgres3958667882/001/outputs"}}', '');
INSERT INTO public.sessions VALUES ('898d9951150aacf9175c7e772665eb9f9a56de73bcf2ef613936f67de6ce9425', 'owner', true, 1799125218399819);
INSERT INTO public.sessions VALUES ('6af71044a8b90bf7c624cf4b21fa79cd4605e9654e92ec0b593e88399b37b97f', '6f7a0459e4dcf1199e6d7cc21bf0b78265d4d7e099d779cab6dd806f503ebaa0', false, 1799167518430040);
INSERT INTO public.settings VALUES ('console released', 'http://127.0.0.1:41699');
INSERT INTO public.todos VALUES ('', 1, 'wbj53q4xxlkdxxru2ekfmtlv66', 'Оплатить аренду', 1, '2130-01-31 09:00', 'UTC', 5051754000000000, 'monthly', '2130-01-31 09:00', '2130-01-31 09:00', 1799124317541074, false, -62135596800000000, '2130-01-30 18:00', 5051700000000000);
SELECT pg_catalog.setval('public.audit_id_seq', 16, true);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_fingerprint_key UNIQUE (fingerprint);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_grams
    ADD CONSTRAINT audit_grams_pkey PRIMARY KEY (rowid);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.connection_secrets
    ADD CONSTRAINT connection_secrets_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (owner, kind);
ALTER TABLE ONLY public.form_posts
    ADD CONSTRAINT form_posts_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (owner, id);
ALTER TABLE ONLY public.keyed_results
    ADD CONSTRAINT keyed_results_pkey PRIMARY KEY (owner, key);
ALTER TABLE ONLY public.limit_uses
    ADD CONSTRAINT limit_uses_pkey PRIMARY KEY (counter, at);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (owner);
ALTER TABLE ONLY public.miniclaw_migrations
    ADD CONSTRAINT miniclaw_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_owner_id_key UNIQUE (owner, id);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_owner_uid_key UNIQUE (owner, uid);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (owner, created);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.oauth_clients
    ADD CONSTRAINT oauth_clients_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (scope, workflow);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.todos
    ADD CONSTRAINT todos_owner_uid_key UNIQUE (owner, uid);
ALTER TABLE ONLY public.todos
    ADD CONSTRAINT todos_pkey PRIMARY KEY (owner, id);
CREATE INDEX idx_application_versions_owner_timestamp ON dbos.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON dbos.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_attributes ON dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_parent_workflow_id ON dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON dbos.workflow_status USING btree (created_at);
CREATE INDEX audit_by_gram ON public.audit_grams USING gin (grams) WITH (gin_pending_list_limit='256');
CREATE INDEX audit_by_outcome ON public.audit USING btree (outcome, id);
CREATE INDEX audit_by_owner ON public.audit USING btree (owner, id, tool, outcome);
CREATE UNIQUE INDEX audit_by_question ON public.audit USING btree (question) WHERE (question IS NOT NULL);
CREATE INDEX audit_by_time ON public.audit USING btree (at, batched, count);
CREATE INDEX audit_by_tool ON public.audit USING btree (tool, id, outcome);
CREATE INDEX audit_reads ON public.audit USING btree (at, count) WHERE batched;
CREATE INDEX connection_secrets_by_connection ON public.connection_secrets USING btree (connection);
CREATE INDEX connection_secrets_by_kind ON public.connection_secrets USING btree (kind, expires);
CREATE INDEX connections_by_owner ON public.connections USING btree (owner, renewed);
CREATE INDEX conversations_by_age ON public.conversations USING btree (owner, saved);
CREATE INDEX journal_by_time ON public.journal USING btree (at);
CREATE UNIQUE INDEX journal_shared ON public.journal USING btree (id) WHERE shared;
CREATE INDEX keyed_results_by_time ON public.keyed_results USING btree (at) WHERE (at > 0);
CREATE UNIQUE INDEX limit_uses_by_call ON public.limit_uses USING btree (call, counter);
CREATE INDEX limit_uses_by_time ON public.limit_uses USING btree (at);
CREATE UNIQUE INDEX members_by_name ON public.members USING btree (name) WHERE (token <> ''::text);
CREATE INDEX notes_by_gram ON public.notes USING gin (grams) WITH (gin_pending_list_limit='256');
CREATE INDEX notices_by_time ON public.notices USING btree (created);
CREATE INDEX notices_due ON public.notices USING btree (scope, due) WHERE (due > 0);
CREATE INDEX runs_by_status ON public.runs USING btree (status, created);
CREATE INDEX runs_by_time ON public.runs USING btree (created);
CREATE INDEX runs_running ON public.runs USING btree (scope, created) WHERE (status = 'running'::text);
CREATE INDEX runs_to_announce ON public.runs USING btree (scope) WHERE announce;
CREATE INDEX runs_waking ON public.runs USING btree (scope, wake) WHERE (wake > 0);
CREATE INDEX todos_by_status ON public.todos USING btree (owner, done, priority, due, id);
CREATE INDEX todos_in_order ON public.todos USING btree (owner, priority, due, id);
CREATE INDEX todos_to_remind ON public.todos USING btree (remind) WHERE ((remind > 0) AND (NOT done));
CREATE TRIGGER dbos_notifications_trigger AFTER INSERT ON dbos.notifications FOR EACH ROW EXECUTE FUNCTION dbos.notifications_function();
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
