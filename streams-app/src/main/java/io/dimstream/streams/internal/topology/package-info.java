@NullMarked
package io.dimstream.streams.internal.topology;

import org.jspecify.annotations.NullMarked;
