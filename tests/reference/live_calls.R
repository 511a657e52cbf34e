# Answers the generated calls in one JSON file, into another: Rscript live_calls.R CASES ANSWERS
source("calls.R")
paths <- commandArgs(trailingOnly = TRUE)
cases <- jsonlite::read_json(paths[1])
for (package in unique(unlist(lapply(cases, `[[`, "packages")))) {
  suppressPackageStartupMessages(library(package, character.only = TRUE))
}
run <- function(code) eval(parse(text = code, keep.source = FALSE), globalenv())
answers <- parallel::mclapply(cases, mc.cores = if (.Platform$OS.type == "unix") 2 else 1, function(case) {
  d <- decode(case$data)
  list2env(c(d, list(d = d)), globalenv())
  failure <- NULL # of a statement, on which the steps after it depend
  lapply(case$steps, function(step) {
    if (!is.null(failure)) return(failure)
    if (step$kind != "statement") return(attempt(answer(step$kind, run(step$r))))
    failure <<- attempt({
      run(step$r)
      NULL
    })
    if (is.null(failure)) list(statement = TRUE) else failure
  })
})
writeLines(to_json(answers), paths[2])
