# Part of mutate-caches.sh. Reads the functions that are right, and then the assembly. Writes ROUND.s
# for each round, and prints a row for each mutant: round, function, kind, old and new text.

function propose(kind, text,    n) {
  n = ++proposed[name]
  at[name, n] = line_count; kind_of[name, n] = kind; text_of[name, n] = text
}

function without(text, word) {
  sub(" " word, "", text)
  return text
}

function narrowed(text) {
  if (!sub(/SCOPE_SYS/, "SCOPE_DEV", text) && !sub(/SCOPE_DEV/, "SCOPE_SE", text)) sub(/ scope:SCOPE_SE/, "", text)
  return text
}

# On a read-modify-write, glc, sc0 and th: ask for the old value, and are no cache bits.
function propose_bits(kind,    i) {
  for (i = 2; i <= NF && $i != ";"; i++) {
    if ($i ~ /^scope:/) propose(kind, narrowed($0))
    else if ($1 ~ /atomic/ && $i ~ /^(glc|sc0|th:)/) continue
    else if ($i ~ /^(glc|slc|dlc|sc0|sc1|nt|th:.*)$/) propose(kind, without($0, $i))
  }
}

BEGIN { srand(seed) }

FNR == NR { is_right[$0]; next }

{
  lines[++line_count] = $0
  label = $1
  if (sub(/:$/, "", label) && label !~ /^\.L/) name = label
  if (!(name in is_right)) next
  if ($1 ~ /^(buffer|global)_(wb|inv|gl[01]_inv)/) {
    propose("control deleted", "")
    propose_bits("control narrowed")
  } else if ($1 ~ /^(buffer|global|flat|scratch)_/) propose_bits("access narrowed")
}

# Each possible mutant is drawn with the same chance.
END {
  for (name in proposed)
    for (n = 1; n <= proposed[name]; n++) {
      if (100 * rand() >= percent) continue
      round = ++rounds[name]
      if (round > last_round) last_round = round
      changed[round, at[name, n]] = text_of[name, n]
      old = lines[at[name, n]]; new = text_of[name, n]
      gsub(/\t/, "", old); gsub(/\t/, "", new)
      print round "\t" name "\t" kind_of[name, n] "\t" old "\t" new
    }
  for (round = 1; round <= last_round; round++) {
    for (i = 1; i <= line_count; i++) print ((round, i) in changed ? changed[round, i] : lines[i]) > (job "/" round ".s")
    close(job "/" round ".s")
  }
}
