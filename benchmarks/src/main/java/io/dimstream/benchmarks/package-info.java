@NullMarked
package io.dimstream.benchmarks;

import org.jspecify.annotations.NullMarked;
