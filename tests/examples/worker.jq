# Usage: batchrun --records orders.jsonl --worker --post URL -- jq -c --unbuffered -f worker.jq
{id} + (
  .record
  | if .qty > 0
    then {record: {order: "A-\(.id)", quantity: .qty}}
    else {error: "nothing was ordered"}
    end
)
