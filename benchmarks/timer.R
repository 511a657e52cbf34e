# Answers requests from benchmarks/timing.py, one JSON line each, until its input ends.
suppressPackageStartupMessages({
  for (package in c("MASS", "boot", "infer", "leaps", "rsample", "nlme", "nnet", "quantreg", "lme4", "broom.mixed",
                    "broom", "car", "dplyr", "emmeans", "fixest", "lmtest", "parsnip",
                    "sandwich", "splines", "yardstick")) library(package, character.only = TRUE)
})
setFixest_nthreads(parallel::detectCores())
setFixest_notes(FALSE)

load_frame <- function(request) {
  values <- matrix(readBin(request$path, "double", request$rows * length(request$names)), request$rows)
  d <- setNames(as.data.frame(values), request$names)
  for (name in request$factors) d[[name]] <- factor(d[[name]])
  for (name in request$texts) d[[name]] <- paste0("level", d[[name]])
  assign("d", d, globalenv())
  NULL
}

# The same rule as timing.py: the median of several batches, after one run to warm up.
measure <- function(request) {
  eval(parse(text = request$setup), globalenv())
  work <- eval(str2lang(sprintf("function() {%s}", request$code)), globalenv())
  batch <- function(size) {
    start <- Sys.time()
    for (i in seq_len(size)) value <<- work()
    as.numeric(Sys.time() - start, units = "secs") / size
  }
  value <- NULL
  once <- batch(1)
  if (once < 1) once <- batch(1)
  seconds <- median(replicate(if (once > 0.5) 1 else 5, batch(ceiling(0.05 / once))))
  list(seconds = seconds, estimates = if (is.numeric(value) && length(value) < 1e4) I(as.vector(value)))
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  request <- jsonlite::fromJSON(line)
  capture.output(answer <- suppressMessages(suppressWarnings(
    if (is.null(request$path)) measure(request) else load_frame(request)
  )))
  cat(jsonlite::toJSON(answer, auto_unbox = TRUE, digits = NA, null = "null"), "\n", sep = "")
  flush(stdout())
}
