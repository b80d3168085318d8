"""PsiLang: a program of `learn`, `entangle`, `observe` and `amplify` statements, run as one transaction."""
