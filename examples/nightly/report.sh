#!/usr/bin/env bash
# Prints a Markdown report on drift, unmanaged agents, dead schedules and budget. It only plans, and needs jq.
#
#   report.sh AGENTS_DIR BUDGET_DIR [arguments for the agents' plan]
#
# AGENTS_DIR must output agent_names. Exit code: 0 clean, 2 drifted, 1 broken or over budget. For OpenTofu set TF=tofu.
set -uo pipefail
agents=$1 budget=$2 inventory=$(dirname "$0")/inventory tf=${TF:-terraform}
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# plan DIR [arguments] leaves the plan's text in $scratch/log.
plan() {
  "$tf" -chdir="$1" init -input=false -no-color >"$scratch/log" 2>&1 &&
    "$tf" -chdir="$1" plan -input=false -no-color -lock=false -out="$scratch/plan" "${@:2}" >"$scratch/log" 2>&1
}
planned_output() { "$tf" -chdir="$1" show -json "$scratch/plan" | jq -c --arg name "$2" '.planned_values.outputs[$name].value'; }
# Indented text is a Markdown code block, whatever it holds.
show_log() { sed '/: Refreshing state\.\.\./d; s/^/    /' "$scratch/log"; }
show_list() { jq -r 'if length == 0 then "None." else "    " + .[] end'; }

printf '## Drift\n\n'
plan "$agents" -detailed-exitcode "$@"
status=$?
if [ "$status" = 0 ]; then echo "None."; else show_log; fi

printf '\n## Unmanaged agents\n\n'
if [ "$status" = 1 ]; then
  echo "Unknown, because the plan failed."
elif plan "$inventory" -var "managed_agents=$(planned_output "$agents" agent_names)"; then
  planned_output "$inventory" unmanaged_agents | show_list
  printf '\n## Dead schedules\n\n'
  planned_output "$inventory" dead_schedules | show_list
else
  show_log
  status=1
fi

printf '\n## Budget\n\n'
if plan "$budget"; then
  printf 'This month has cost %.2f, within the budget.\n' "$(planned_output "$budget" cost)"
else
  show_log
  status=1
fi
exit "$status"
