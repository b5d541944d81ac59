// Blocking-style sockets for goroutines and plain threads: TCP, UDP and Unix.
#pragma once

#include "gmpsched/net/conn.hpp"
#include "gmpsched/net/dial.hpp"
#include "gmpsched/net/listener.hpp"
#include "gmpsched/net/resolver.hpp"
#include "gmpsched/net/udp.hpp"
#include "gmpsched/net/wait.hpp"
