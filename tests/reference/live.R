# Reports on the generated cases in one JSON file, into another: Rscript live.R CASES REPORTS
source("report.R")
paths <- commandArgs(trailingOnly = TRUE)
cases <- jsonlite::read_json(paths[1])
reports <- parallel::mclapply(cases, mc.cores = if (.Platform$OS.type == "unix") 2 else 1, function(case) {
  d <<- decode(case$data) # step() looks for the data by name
  report(case, d, decode(case$newdata))
})
writeLines(to_json(reports), paths[2])
