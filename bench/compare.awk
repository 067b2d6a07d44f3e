# Joins weft-bench's CSV files into the table that bench/compare prints. Contestants below `peers`
# are MPIs, and the next is Weft. Fails if Weft lacks a row or got one wrong.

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
    return cells[column[name]]
}

function unless(name, usual) {
    return cell(name) == usual || cell(name) == "" ? "" : "/" cell(name)
}

function row_name(    name) {
    name = cell("op") == "" ? cell("test") : cell("op") "/" cell("layout")
    if (cell("layout") ~ /^(flat|halo|strided)/ || cell("test") == "create")
        name = name "-" cell("bytes")
    if (cell("block") > 0)
        name = name "/" cell("block") "of" cell("stride")
    if (cell("depth") > 1)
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
        kind[name] = cell("title")
        width = length(name) > width ? length(name) : width
    }
    key = name SUBSEP contestant
    if (cell("data") == "wrong")
        wrong[key] = 1
    if (!(key in time) || cell("median_us") + 0 < time[key])
        time[key] = cell("median_us") + 0
}

function usable(key) {
    return (key in time) && !(key in wrong)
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
        best = 0
        for (n = 0; n <= peers; n++) {
            key = names[row] SUBSEP n
            printf " %11s", usable(key) ? sprintf("%.3f", time[key]) : (key in wrong) ? "WRONG" : "-"
            if (n < peers && usable(key) && (!best || time[key] < best))
                best = time[key]
        }
        failed = failed || !usable(key)
        if (best && usable(key)) {
            printf " %9.2f", best / time[key]
            note_ratio(kind[names[row]], best / time[key])
        }
        printf "\n"
    }
    for (i = 1; i <= kinds; i++)
        printf "%s: geomean %.2f, worst %.2f, over %d rows\n", titles[i],
            exp(logs[titles[i]] / count[titles[i]]), worst[titles[i]], count[titles[i]]
    exit failed || !rows
}
