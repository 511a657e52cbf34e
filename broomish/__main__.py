"""`python -m broomish` shows one model as a summary and as the three tidy tables."""

import broomish as br

if __name__ == "__main__":
    mtcars = br.data("mtcars")
    model = br.lm("mpg ~ wt + factor(cyl)", data=mtcars)
    print(br.summary(model))
    for verb in (br.tidy, br.glance, br.augment):
        print(f"{verb.__name__}(model)\n{verb(model).head().to_string(float_format='%.4g')}\n")
