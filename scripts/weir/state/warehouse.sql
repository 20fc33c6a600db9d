-- The tables that Python writes, as in format 1: see migrations.py.
-- Each feed adds raw.<feed>; everything else is made by dbt.
create schema if not exists raw;
create schema if not exists audit;
create schema if not exists weir_state;

create table raw._format (version integer not null);

-- One row for each time that a path in the inbox held new bytes.
create table raw._deliveries (
    delivery_id integer not null,
    feed varchar not null,
    path varchar not null,
    revision integer not null,
    sha256 varchar not null,
    batch_date date,
    records bigint not null,
    refusal varchar,
    -- The settings that its records were read with, and the file's size and times.
    -- While both stand, the file is not opened again.
    reader varchar not null,
    file_state varchar not null,
    landed_in integer not null,
    landed_at timestamp not null
);

create table raw._headers (
    delivery_id integer not null,
    position integer not null,
    header varchar not null,
    folded varchar not null
);

-- What a delivery's control file or trailer declares, as text.
create table raw._controls (
    delivery_id integer not null,
    field varchar not null,
    declared varchar not null
);

-- A decision is about these bytes at this path. The latest one stands.
create table raw._decisions (
    decision_number integer not null,
    path varchar not null,
    sha256 varchar not null,
    decision varchar not null,
    reason varchar not null,
    decided_at timestamp not null
);

-- The contracts of the latest build, for commands that do not parse the project.
create table weir_state._contracts (
    feed varchar not null,
    contract varchar not null
);

create table audit.runs (
    run_number integer not null,
    run_id varchar not null,
    started_at timestamp not null,
    finished_at timestamp,
    -- published, unchanged, partial or failed; null if the build was interrupted.
    outcome varchar,
    release_id varchar
);

create table audit.checks (
    run_id varchar not null,
    check_name varchar not null,
    feed varchar,
    dimension varchar,
    status varchar not null,
    failures bigint
);
