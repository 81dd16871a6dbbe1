#!/usr/bin/env bash
# Writes the server's agents to agents/*.yaml and their schedules to schedules.yaml, beside this script.
# It needs jq, changes nothing on the server and overwrites no file. Arguments go to plan. For OpenTofu set TF=tofu.
set -euo pipefail -o noclobber
cd "$(dirname "$0")"
tf=${TF:-terraform}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$tf" -chdir=export init -input=false >/dev/null
"$tf" -chdir=export plan -input=false -out="$scratch/plan" "$@" >/dev/null
"$tf" -chdir=export show -json "$scratch/plan" | jq .planned_values.outputs >"$scratch/outputs"

mkdir -p agents
jq -r '.files.value | keys[]' "$scratch/outputs" | while read -r file; do
  jq -j --arg file "$file" '.files.value[$file]' "$scratch/outputs" >"$file"
  echo "Wrote $file"
done
jq -r '.notes.value[]' "$scratch/outputs"
