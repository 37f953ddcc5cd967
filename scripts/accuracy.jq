# Turns the notes of scripts/validate into Markdown.

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def percent: "\(100 * . | round)%";
def signed: (if . >= 0.005 then "+" else "" end) + (if fabs < 0.005 then 0 else . end | percent);
def digits: if . == 0 then 0 else pow(10; 2 - (log10 | floor)) as $unit | (. * $unit | round) / $unit end;
def milliseconds: 1000 * . | digits;
def row: "| \(map(tostring) | join(" | ")) |";
def heading: row, (map("---") | row);
def errors(name): map(fabs) | "\(name): median \(median | percent), worst \(max | percent).";

# One object for each case and setting, in their order, with the medians of the rounds.
def cases:
  to_entries | group_by(.value | [.case, .setting]) | sort_by(.[0].key) | map(map(.value))
  | if length == 0 then error("no program matches --only") else . end
  | map(
      def middle(kind; value): map(select(.kind == kind) | value // 0) | median;
      {
        name: (.[0].case | sub("bsp-"; "")),
        setting: .[0].setting,
        measured: middle("measured"; .measured_seconds),
        strayed: (map(select(.kind == "measured") | .measured_seconds // 1) | (max - min) / median),
        refined: middle("predicted"; .predicted_seconds),
        classic: middle("predicted"; .classic_seconds),
        low: middle("predicted"; .interval_seconds[0]),
        high: middle("predicted"; .interval_seconds[1]),
        measured_talk: middle("measured"; (.measured_seconds // 0) - (.slowest_compute_seconds // 0)),
        refined_talk: middle("predicted"; .communication_seconds + .latency_seconds),
        hidden: middle("predicted"; .hidden_seconds // 0),
        classic_talk: middle("predicted"; (.machine.g * .H) + (.machine.l * .supersteps))
      });

def refined_error: .refined / .measured - 1;
def classic_error: .classic / .measured - 1;
def talk_error: .refined_talk / .measured_talk - 1;
def is_talkative: .measured_talk > .measured / 2;

def summary(name):
  def both: map(fabs) | "\(median | percent), \(max | percent)";
  [name, length, (map(refined_error) | both), (map(classic_error) | both), (map(talk_error) | both),
   (map(select(is_talkative)) | length), (map(select(.low <= .measured and .measured <= .high)) | length)] | row;

def networks:
  cases
  | (["Median and worst error", "Cases", "Refined", "Classic", "Communication alone", "Mostly communicating", "In the interval"] | heading),
    (. as $all | map(.setting) | unique[] as $setting | $all | map(select(.setting == $setting)) | summary($setting)),
    summary("all"),
    (map(select(is_talkative)) | select(length > 0) | summary("mostly communicating")),
    "",
    (map(.strayed) | errors("The rounds of one real run differed by")),
    "",
    (["Program", "Network", "Measured, ms", "Refined", "Classic", "Communicating", "Its error"] | heading),
    (.[] | [.name, .setting, (.measured | milliseconds), (refined_error | signed), (classic_error | signed),
            (.measured_talk / .measured | percent), (talk_error | signed)] | row);

# A simulation spends no time on computing, so all of its time is communication, and none is hidden.
def simulation:
  cases | map(.refined_talk += .hidden)
  | (["Ranks and program", "Cluster", "Simulated, ms", "Refined", "Classic"] | heading),
    (.[] | [.name, (.setting | gsub("--[a-z]+ "; "")), (.measured | milliseconds),
            (.refined_talk / .measured - 1 | signed), (.classic_talk / .measured - 1 | signed)] | row),
    "",
    (map(.refined_talk / .measured - 1) | errors("Refined")),
    (map(.classic_talk / .measured - 1) | errors("Classic"));

# A model's figure beside that of the rehearsal. The error is null if the figure is unknown.
def figure($key; $tolerance):
  (.[0].intervals[$key]) as [$low, $high] | .[1][$key] as $truth
  | {error: (.[0][$key] | if . == null then null else . / $truth - 1 end), $tolerance,
     is_inside: (0.999 * $low <= $truth and $truth <= 1.001 * $high)};

def extrapolation:
  to_entries | group_by(.value.case) | sort_by(.[0].key) | map(map(.value))
  | if length == 0 then error("no program matches --only") else . end
  | map({
      name: (.[0].case | sub("^(bsp|validation)-"; "")),
      figures: (map(select(.setting == "far"))
        | [figure("supersteps", "W", "H", "memory_bytes"; 0.15), figure("predicted_seconds"; 0.25)]),
      fitted: (map(select(.setting != "far")) | group_by(.setting)
        | map(.[0].predicted_seconds / .[1].predicted_seconds - 1) | max_by(fabs))})
  | (["Program", "S", "W", "H", "Memory", "Time", "Worst fitted run"] | heading),
    (.[] | [.name, (.figures[] | (.error | if . == null then "unknown" else signed end) + (if .is_inside then "" else " *" end)),
            (.fitted | signed)] | row),
    "",
    (map(.figures[])
     | "Of \(length) figures, \(map(select(.error != null and (.error | fabs) <= .tolerance)) | length) are within 15%, or 25% for a time, "
       + "and \(map(select(.error == null)) | length) are unknown. \(map(select(.is_inside)) | length) intervals hold the truth; a * marks the others.");

def sizes:
  cases
  | (["Program", "Measured, ms", "Refined", "Classic"] | heading),
    (.[] | [.name, (.measured | milliseconds), (refined_error | signed), (classic_error | signed)] | row);

def overhead:
  (["", "Plain", "Recorded", "Added"] | heading),
  (group_by(.case)[]
   | . as $runs | (["plain", "recorded"] | map(. as $kind | $runs | map(select(.kind == $kind) | .seconds) | median)) as [$plain, $recorded]
   | if $plain > 0.001 then [.[0].case, "\($plain | digits) s", "\($recorded | digits) s", "\(1000 * ($recorded / $plain - 1) | round / 10)%"]
     else [.[0].case] + ([$plain, $recorded, $recorded - $plain] | map("\(1e9 * . | round) ns")) end
   | row);

def lammps:
  (["32,000 atoms, 500 steps", "bsp-md, s", "LAMMPS, s", "Ratio", "Change of energy an atom", "In LAMMPS"] | heading),
  (group_by(.case)[]
   | def middle(kind; value): map(select(.kind == kind) | value) | median;
     [.[0].case, (middle("ours"; .seconds), middle("theirs"; .seconds) | digits),
      (100 * middle("ours"; .seconds) / middle("theirs"; .seconds) | round / 100),
      (middle("ours"; .drift), middle("theirs"; .drift) | 1e5 * . | round / 1e5)]
   | row);
