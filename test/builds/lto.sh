#!/usr/bin/env bash
# Link-time optimization keeps the state and the way back to the loop head, in C and in C++.
# RUN: scenario %t %s

resilcc -O3 -flto -Wall -Wextra -Werror -c main.c ring.c
resilcc -O3 -flto -Wall -Wextra -Werror main.o ring.o -o c
same-result plain c

cp main.c main.cpp
resilcxx -O3 -flto -Wall -Wextra -Werror main.cpp ring.o -o mixed
same-result plain mixed
