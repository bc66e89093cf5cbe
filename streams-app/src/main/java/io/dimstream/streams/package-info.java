@NullMarked
package io.dimstream.streams;

import org.jspecify.annotations.NullMarked;
