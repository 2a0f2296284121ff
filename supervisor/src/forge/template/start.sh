# The server's own folder is read-only, so its packages are installed beside a copy of it.
set -eu
copy=${TMPDIR:-/tmp}/mcp-{{name}}
rm -rf "$copy"
cp -R . "$copy"
chmod -R u+w "$copy"
cd "$copy"
npm install --prefix . --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel error </dev/null >&2
exec node --experimental-strip-types --no-warnings main.ts
