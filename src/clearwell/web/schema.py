"""The app's database. Step n takes it from version n to n + 1, and a new one runs them all."""

STEPS = (
    """
    CREATE TABLE files (id TEXT PRIMARY KEY, created REAL, name TEXT, options TEXT);
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY, created REAL, title TEXT, request TEXT, language TEXT,
        state TEXT, tries INTEGER DEFAULT 0, progress REAL, message TEXT DEFAULT ''
    );
    CREATE TABLE accounts (name TEXT PRIMARY KEY, salt BLOB, hash BLOB);
    CREATE TABLE sessions (hash TEXT PRIMARY KEY, name TEXT, expires REAL)
    """,
    """
    ALTER TABLE accounts ADD COLUMN roles TEXT;
    UPDATE accounts SET roles = '["administrator", "operator"]';

    ALTER TABLE files ADD COLUMN owner TEXT;
    ALTER TABLE files ADD COLUMN kinds TEXT;
    ALTER TABLE files ADD COLUMN headers TEXT;
    ALTER TABLE files ADD COLUMN corrected REAL;
    ALTER TABLE files ADD COLUMN corrected_as TEXT;
    UPDATE files SET corrected = created WHERE options != '{}';
    CREATE TABLE surveys (
        file TEXT, language TEXT, corrections TEXT, content TEXT, PRIMARY KEY (file, language)
    );

    ALTER TABLE jobs ADD COLUMN owner TEXT;
    ALTER TABLE jobs ADD COLUMN name TEXT;
    UPDATE jobs SET request = json_set(request, '$.standard', json_extract(request, '$.limits_file'))
        WHERE json_extract(request, '$.limits_file') != '';
    UPDATE jobs SET request = json_remove(request, '$.limits_file')
    """,
)
VERSION = len(STEPS)
