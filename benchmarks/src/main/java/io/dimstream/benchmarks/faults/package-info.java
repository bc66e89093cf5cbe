@NullMarked
package io.dimstream.benchmarks.faults;

import org.jspecify.annotations.NullMarked;
