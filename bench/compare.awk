# Joins weft-bench's CSV files into the table that bench/compare prints. Contestants below `peers`
# are MPIs, and the next is Weft. Fails if Weft lacks a row or got one wrong. Rows that move no data,
# or that pack it by hand, get no ratio.

function split_cells(line, cells,    parts, count, i) {
    count = split(line, parts, "\"")
    line = ""
    for (i = 1; i <= count; i++) {
        if (i % 2 == 0)
            gsub(/,/, ";", parts[i])
        line = line parts[i]
    }
    return split(line, cells, ",")
}

function cell(name) {
    return name in column ? cells[column[name]] : ""
}

function unless(name, usual) {
    return cell(name) == usual || cell(name) == "" ? "" : "/" cell(name)
}

function row_name(    name) {
    name = cell("op") == "" ? cell("test") : cell("op") "/" cell("layout")
    if (cell("layout") ~ /^(flat|halo|strided)/ || cell("test") == "create")
        name = name "-" cell("bytes")
    if (cell("block") + 0 > 0)
        name = name "/" cell("block") "of" cell("stride")
    if (cell("test") ~ /^(threads|regions)$/)
        name = name "/" cell("test")
    if (cell("depth") + 0 > 1)
        name = name "x" cell("depth")
    if (cell("test") == "fresh-types")
        name = name "/fresh"
    return name unless("window", "allocate") unless("sync", "flush") unless("pattern", "pairs") \
        unless("target", "waiting") unless("method", "auto")
}

FNR == 1 {
    for (i = split_cells($0, cells); i > 0; i--)
        column[cells[i]] = i
    next
}

split_cells($0, cells) >= column["data"] {
    name = row_name()
    if (!(name in kind)) {
        names[++rows] = name
        halo = cell("pattern") == "halo"
        kind[name] = cell("title") (halo ? " by " cell("sync") : "")
        # An MPI may exchange a halo in any way, sends included.
        job[name] = halo ? cell("op") cell("bytes") cell("window") : name
        counts[name] = cell("data") != "none" && cell("method") != "hand"
        width = length(name) > width ? length(name) : width
    }
    key = name SUBSEP contestant
    if (cell("data") == "wrong")
        wrong[key] = 1
    turns[key]++
    turn_logs[key] += log(cell("median_us"))
    if (cell("median_us") + 0 > slowest[key] + 0)
        slowest[key] = cell("median_us") + 0
}

function usable(key) {
    return (key in turns) && !(key in wrong)
}

# The geometric mean of the turns, less the slowest. The best turn would measure luck.
function time(key) {
    return turns[key] == 1 ? slowest[key] : exp((turn_logs[key] - log(slowest[key])) / (turns[key] - 1))
}

# The fastest MPI's time for any row that does the same job.
function best_rival(name,    row, n, key, best) {
    for (row = 1; row <= rows; row++) {
        for (n = 0; n < peers && job[names[row]] == job[name]; n++) {
            key = names[row] SUBSEP n
            if (usable(key) && (!best || time(key) < best))
                best = time(key)
        }
    }
    return best
}

function note_ratio(title, ratio) {
    if (!(title in count)) {
        titles[++kinds] = title
        worst[title] = ratio
    }
    count[title]++
    logs[title] += log(ratio)
    worst[title] = ratio < worst[title] ? ratio : worst[title]
}

END {
    format = "%-" width "s"
    printf format, "row"
    for (n = 0; n <= peers; n++)
        printf " %11s", n < peers ? "mpi" (n + 1) : "weft"
    printf " %9s\n", "ratio"
    for (row = 1; row <= rows; row++) {
        printf format, names[row]
        for (n = 0; n <= peers; n++) {
            key = names[row] SUBSEP n
            printf " %11s", usable(key) ? sprintf("%.3f", time(key)) : (key in wrong) ? "WRONG" : "-"
        }
        failed = failed || !usable(key)
        best = best_rival(names[row])
        if (best && usable(key) && counts[names[row]]) {
            printf " %9.2f", best / time(key)
            note_ratio(kind[names[row]], best / time(key))
        }
        printf "\n"
    }
    for (i = 1; i <= kinds; i++)
        printf "%s: geomean %.2f, worst %.2f, over %d rows\n", titles[i],
            exp(logs[titles[i]] / count[titles[i]]), worst[titles[i]], count[titles[i]]
    exit failed || !rows
}
