-- The catalog, format 1. docs/catalog.md describes it for users.

CREATE TYPE status AS ENUM ('kept', 'duplicate', 'empty');
CREATE TYPE layer AS ENUM ('exact', 'simhash', 'minhash', 'chunks', 'url', 'semantic');

CREATE TABLE format AS SELECT 1 AS version;

CREATE TABLE changes (change UINTEGER, committed TIMESTAMP, kind VARCHAR);

-- `start` is the first entry of the log that a version judged, or will.
CREATE TABLE versions (
    version UINTEGER, created TIMESTAMP, author VARCHAR, note VARCHAR, settings VARCHAR, scheme VARCHAR,
    start UINTEGER, restores UINTEGER, accept_rise BOOLEAN
);

CREATE TABLE files (name VARCHAR, part VARCHAR, first UINTEGER, count UINTEGER, size UBIGINT, checksum VARCHAR);

-- Input files that were committed, so that a pipeline can skip them.
CREATE TABLE inputs (partition DATE, name VARCHAR, checksum VARCHAR, change UINTEGER);

-- A row holds from the change `born` until the change `retired`. `number`, `match`, `origin` and `fields`
-- are entries of the log: the verdict, its keeper, and those that brought the text and the other columns.
CREATE TABLE verdicts (
    number UINTEGER, id VARCHAR, partition DATE, status status, match UINTEGER, match_id VARCHAR, layer layer,
    score DOUBLE, reason VARCHAR, origin UINTEGER, fields UINTEGER, bytes UINTEGER, stage UTINYINT,
    version UINTEGER, born UINTEGER, retired UINTEGER
);

CREATE TABLE tombstones (number UINTEGER, until UINTEGER);

-- Ranges of the log that a replay has taken the place of.
CREATE TABLE voids (start UINTEGER, stop UINTEGER);

CREATE TABLE fingerprints (origin UINTEGER, content_hash UHUGEINT, simhash UBIGINT, simhash_high UBIGINT);

CREATE TABLE clusters (keeper UINTEGER, id VARCHAR, size BIGINT);

CREATE TABLE counts (partition DATE, version UINTEGER, status status, layer layer, documents BIGINT, bytes BIGINT);

-- Texts, by their origins, that an analyst has called different. They never match.
CREATE TABLE different (origin_a UINTEGER, origin_b UINTEGER);

-- What the semantic layer found for kept documents.
CREATE TABLE links (origin UINTEGER, match_origin UINTEGER, match_id VARCHAR, score DOUBLE, version UINTEGER);

-- `figures` is JSON. A webhook that is down is tried again from `deliver_at` on, which is null once it has the alert.
CREATE TABLE alerts (
    id UINTEGER, partition DATE, kind VARCHAR, created TIMESTAMP, message VARCHAR, rolled_back BOOLEAN, figures VARCHAR,
    acknowledged TIMESTAMP, acknowledged_by VARCHAR, deliver_at TIMESTAMP, failures UINTEGER
);

-- How a partition stood when the monitor last ran it under earlier versions.
CREATE TABLE inquiries (partition DATE, version UINTEGER, duplicates BIGINT);

-- The partition in which a cluster outgrew `size`.
CREATE TABLE large_clusters (keeper UINTEGER, size UINTEGER, partition DATE);

-- Pairs to review, by their origins, in the queue's order. `population` counts the pairs of the stratum.
CREATE TABLE samples (origin_a UINTEGER, origin_b UINTEGER, stratum VARCHAR, population BIGINT, place UINTEGER);

-- A pair's label is that of its latest action. `weight` serves pairs that are not in the sample.
CREATE TABLE labels (
    action UINTEGER, origin_a UINTEGER, origin_b UINTEGER, label VARCHAR, weight DOUBLE, author VARCHAR,
    created TIMESTAMP
);

CREATE VIEW documents AS
SELECT
    v.id, v.partition, v.status,
    CASE WHEN v.status = 'duplicate' THEN v.match_id END AS duplicate_of,
    CASE WHEN v.status = 'kept' THEN coalesce(v.match_id, l.match_id) END AS related_to,
    CASE WHEN v.match IS NULL AND l.origin IS NOT NULL THEN 'semantic'::layer ELSE v.layer END AS layer,
    coalesce(v.score, l.score) AS score,
    coalesce(v.reason, CASE WHEN l.origin IS NOT NULL THEN printf('similar meaning: cosine %.2f', l.score) END) AS reason,
    v.version, v.bytes, v.stage, v.number, v.match, v.origin, v.fields
FROM verdicts v LEFT JOIN links l USING (origin)
WHERE v.retired IS NULL;

CREATE VIEW partitions AS
SELECT
    partition,
    sum(documents)::BIGINT AS documents,
    coalesce(sum(documents) FILTER (status = 'duplicate'), 0)::BIGINT AS duplicates,
    coalesce(sum(documents) FILTER (status = 'empty'), 0)::BIGINT AS empty,
    sum(bytes)::BIGINT AS bytes,
    coalesce(sum(bytes) FILTER (status = 'duplicate'), 0)::BIGINT AS duplicate_bytes
FROM counts GROUP BY partition;
