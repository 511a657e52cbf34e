# Pairs Python calls with R's answers to them. calls.py checks the pairs.
source("report.R")

# An answer is a printout, a frame, or the numbers of a vector or of a matrix by rows.
answer <- function(kind, x) {
  suppressMessages(switch(kind,
    print = list(print = printed(x)),
    table = list(table = encode(x)),
    numbers = list(numbers = I(sprintf("%.15g", as.numeric(t(x)))))
  ))
}

calls <- list()
record <- function(python, ...) calls[[length(calls) + 1]] <<- c(list(python = python), ...)
prints <- function(python, x) record(python, answer("print", x))
tabulates <- function(python, x, ...) record(python, answer("table", x), list(...))
equals <- function(python, x, ...) record(python, answer("numbers", x), list(...))
both <- function(python, x, ...) {
  prints(sprintf("print(%s)", python), x)
  tabulates(sprintf("tidy(%s)", python), tidy(x), ...)
}

# The scripts in examples/ are lists of examples. Within one, later calls see earlier names.
example <- function(title) record(title, list(example = TRUE))
given <- function(python, statement) {
  force(statement)
  record(python, list(statement = TRUE))
}
shared <- function(name, frame) {
  assign(name, frame, globalenv())
  record(name, list(frame = encode(frame)))
}
write_examples <- function(name) write_lines_json(list(calls = calls), sprintf("examples/%s.json", name))
