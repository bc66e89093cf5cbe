@NullMarked
package io.dimstream.connect;

import org.jspecify.annotations.NullMarked;
